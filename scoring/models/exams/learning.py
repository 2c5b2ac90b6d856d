"""Deep Q-learning with dual experience replay."""

from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from scoring.models.training import balanced_loss, descend, fit_until_no_gain

# Small, since an answer does not change the patient's next state.
DISCOUNT = 0.1
STEPS_PER_TARGET, MAX_TARGETS, PATIENCE = 10, 60, 6
SAMPLES_PER_BUFFER = 64
# Softens the priorities. Errors here are mostly chance, and chasing them fits noise.
TEMPERATURE = 4.0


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


def learn(agent: nn.Module, experience: Experience, training: Tensor, validation: Tensor) -> None:
    """`training` and `validation` are rows of the experience."""
    states, labels = experience.states, experience.labels
    # Everyone starts free of the disease, so the changed labels are the onsets.
    buffers = training[~labels[training]], training[labels[training]]
    errors = torch.ones(len(labels))
    optimizer = torch.optim.AdamW(agent.parameters(), lr=1e-3, weight_decay=1.0)

    def draw(buffer: Tensor) -> Tensor:
        chance = torch.softmax(errors[buffer] / TEMPERATURE, 0) * experience.weights[buffer]
        return buffer[torch.multinomial(chance, SAMPLES_PER_BUFFER, replacement=True)]

    def epoch() -> None:
        target = deepcopy(agent).eval()
        for _ in range(STEPS_PER_TARGET):
            rows = torch.cat([draw(buffer) for buffer in buffers])
            following = experience.following[rows]
            values, logits = agent(states[torch.randint(len(states), rows.shape), rows])
            with torch.no_grad():
                later = target(states[0, following])[0].amax(1) * (following >= 0)
                goals = rewards(logits.sigmoid(), labels[rows]) + DISCOUNT * later[:, None]
            # The label gives both actions' rewards, so there is nothing to explore.
            error = goals - values
            descend(optimizer, error.square().mean())
            errors[rows] = error.detach().abs().mean(1)

    def validation_loss() -> float:
        return balanced_loss(agent(states[0, validation])[1], labels[validation])

    fit_until_no_gain(agent, epoch, validation_loss, MAX_TARGETS, PATIENCE)
