"""Deep Q-learning with dual experience replay."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from scoring.models.common.optimization import balanced_loss, fit_until_no_gain, gradient_step
from scoring.models.exams.config import Design

# The target network is copied anew, and progress is checked, after so many steps.
STEPS_PER_TARGET, MAX_TARGETS, PATIENCE = 10, 100, 6
SAMPLES_PER_STEP = 128
EXPLORED_SHARE = 0.1


@dataclass(frozen=True)
class Experience:
    """One row per training exam."""

    # [views, exams, state]. View 0 is the exam as recorded; the others have attributes masked.
    states: Tensor
    labels: Tensor
    weights: Tensor
    # The row of the patient's next example, or -1.
    following: Tensor


def rewards(illness: Tensor, labels: Tensor) -> Tensor:
    """The reward of each action: 1 or -1 for the answer, plus a term for the probability."""
    target = labels.float()
    # The paper prints no_illness + 1 - target, which rewards a wrong answer for the healthy.
    distance = torch.hypot((1 - illness) - (1 - target), illness - target)
    closeness = torch.sigmoid(1 / (distance + 1e-6))
    right = 2 * target - 1
    return torch.stack([-right, right], 1) + closeness[:, None]


def td_errors(values: Tensor, earned: Tensor, next_values: Tensor, discount: float) -> Tensor:
    """[example, action]. `next_values` is the target network's, and 0 where nothing follows."""
    return earned + discount * next_values.amax(1, keepdim=True) - values


def priorities(errors: Tensor, temperature: float) -> Tensor:
    """The paper's softmax is over the signed error, which would shun the overestimated."""
    return torch.softmax(errors.abs() / temperature, 0)


def buffers_of(rows: Tensor, labels: Tensor, dual: bool) -> list[Tensor]:
    """Everyone starts free of the disease, so the changed labels are the onsets."""
    return [rows[~labels[rows]], rows[labels[rows]]] if dual else [rows]


def learn(
    agent: nn.Module, experience: Experience, training: Tensor, validation: Tensor, design: Design
) -> list[float]:
    """`training` and `validation` are rows of the experience. Gives the loss of each round."""
    states, labels = experience.states, experience.labels
    buffers = buffers_of(training, labels, design.dual_replay)
    errors, curve = torch.ones(len(labels)), []
    optimizer = torch.optim.AdamW(
        agent.parameters(), lr=1e-3, weight_decay=design.weight_decay, fused=True
    )

    def draw(buffer: Tensor) -> Tensor:
        chance = priorities(errors[buffer], design.temperature) * experience.weights[buffer]
        count = STEPS_PER_TARGET * SAMPLES_PER_STEP // len(buffers)
        return buffer[torch.multinomial(chance, count, True)].view(STEPS_PER_TARGET, -1)

    def epoch() -> None:
        drawn = torch.cat([draw(buffer) for buffer in buffers], 1)
        # The target network stands still for the round, so its values are worked out at once.
        following = experience.following[drawn.flatten()]
        with torch.no_grad():
            later = torch.zeros(len(following), 2)
            if design.discount:
                later = agent.eval()(states[0, following])[0] * (following >= 0)[:, None]
        agent.train()
        losses = []
        for rows, next_values in zip(drawn, later.view(STEPS_PER_TARGET, -1, 2), strict=True):
            values, logits = agent(states[torch.randint(len(states), rows.shape), rows])
            earned = rewards(logits.detach().sigmoid(), labels[rows])
            error = td_errors(values, earned, next_values, design.discount)
            if not design.both_actions:
                explores = torch.rand(len(rows)) < EXPLORED_SHARE
                taken = torch.where(explores, torch.randint(2, rows.shape), values.argmax(1))
                error = error.gather(1, taken[:, None])
            losses.append(error.square().mean())
            gradient_step(optimizer, losses[-1])
            errors[rows] = error.detach().abs().mean(1)
        curve.append(float(torch.stack(losses).detach().mean()))

    def validation_loss() -> float:
        logits = agent(states[0, validation])[1]
        if design.both_actions:
            return balanced_loss(logits, labels[validation])
        # Plain Q values are no logits, so only their order can be judged.
        ranks = logits.argsort().argsort().float()
        return -float(ranks[labels[validation]].mean())

    fit_until_no_gain(agent, epoch, validation_loss, MAX_TARGETS, PATIENCE)
    return curve
