"""Deep Q-learning with dual, prioritized experience replay.

Prediction is cast as a game. The state is a patient's exam with their history. The two actions are
to answer "no illness" and "illness", and a right answer is rewarded. The Q-network learns each
action's value by shrinking the temporal-difference (TD) error:

    reward + discount * (the best value at the patient's next exam) - value

Onsets are rare. So they have a replay buffer of their own, and half of each batch comes from it.
Within a buffer, the examples with the largest errors are drawn most.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from scoring.models.common.optimization import balanced_loss, fit_until_no_gain, gradient_step
from scoring.models.exams.config import Hyperparameters

# After each round the target network is copied anew, and progress is checked.
STEPS_PER_ROUND = 10
MAX_ROUNDS = 100
PATIENCE = 6
SAMPLES_PER_STEP = 128
LEARNING_RATE = 1e-3
# The epsilon of epsilon-greedy: how often an action is taken at random.
EXPLORED_SHARE = 0.1

ACTIONS = 2
AS_RECORDED = 0
NO_EXAM = -1


@dataclass(frozen=True)
class Experience:
    """One row per training exam."""

    # [view, exam, state]. One view is the exam AS_RECORDED, and others have attributes masked.
    states: Tensor
    labels: Tensor
    weights: Tensor
    # The row of the patient's next example, or NO_EXAM.
    following: Tensor


def rewards(illness: Tensor, labels: Tensor) -> Tensor:
    """The reward of each action: 1 or -1 for the answer, plus a term for the probability."""
    target = labels.float()
    # The paper prints no_illness + 1 - target, which rewards a wrong answer for the healthy.
    distance = torch.hypot((1 - illness) - (1 - target), illness - target)
    closeness = torch.sigmoid(1 / (distance + 1e-6))
    for_illness = 2 * target - 1
    return torch.stack([-for_illness, for_illness], 1) + closeness[:, None]


def td_errors(values: Tensor, earned: Tensor, next_values: Tensor, discount: float) -> Tensor:
    """[example, action]. `next_values` is the target network's, and 0 where nothing follows."""
    return earned + discount * next_values.amax(1, keepdim=True) - values


def priorities(errors: Tensor, temperature: float) -> Tensor:
    """The paper's softmax is over the signed error, which would shun the overestimated."""
    return torch.softmax(errors.abs() / temperature, 0)


def buffers_of(rows: Tensor, labels: Tensor, dual: bool) -> list[Tensor]:
    """Everyone starts free of the disease, so the changed labels are the onsets."""
    onset = labels[rows]
    return [rows[~onset], rows[onset]] if dual else [rows]


def learn(
    agent: nn.Module,
    experience: Experience,
    training: Tensor,
    validation: Tensor,
    config: Hyperparameters,
) -> list[float]:
    """`training` and `validation` are rows of the experience. Gives the loss of each round."""
    learner = _Learner(agent, experience, training, config)
    fit_until_no_gain(
        agent, learner.play_round, lambda: learner.loss_on(validation), MAX_ROUNDS, PATIENCE
    )
    return learner.curve


class _Learner:
    def __init__(
        self, agent: nn.Module, experience: Experience, training: Tensor, config: Hyperparameters
    ) -> None:
        self.agent = agent
        self.experience = experience
        self.config = config
        self.buffers = buffers_of(training, experience.labels, config.dual_replay)
        # The size of each example's latest TD error.
        self.errors = torch.ones(len(experience.labels))
        self.curve: list[float] = []
        self.optimizer = torch.optim.AdamW(
            agent.parameters(), lr=LEARNING_RATE, weight_decay=config.weight_decay, fused=True
        )

    def play_round(self) -> None:
        batches = torch.cat([self._draw(buffer) for buffer in self.buffers], 1)
        next_values = self._target_values(batches)
        self.agent.train()
        losses = [self._step(*pair) for pair in zip(batches, next_values, strict=True)]
        self.curve.append(float(torch.stack(losses).mean()))

    def loss_on(self, rows: Tensor) -> float:
        _, logits = self.agent(self.experience.states[AS_RECORDED, rows])
        labels = self.experience.labels[rows]
        if self.config.both_actions:
            return balanced_loss(logits, labels)
        # Plain Q values are no logits, so only their order can be judged.
        ranks = logits.argsort().argsort().float()
        return -float(ranks[labels].mean())

    def _draw(self, buffer: Tensor) -> Tensor:
        """[step, sample]: this buffer's part of each batch in the round."""
        priority = priorities(self.errors[buffer], self.config.temperature)
        chances = priority * self.experience.weights[buffer]
        count = STEPS_PER_ROUND * SAMPLES_PER_STEP // len(self.buffers)
        drawn = torch.multinomial(chances, count, replacement=True)
        return buffer[drawn].view(STEPS_PER_ROUND, -1)

    @torch.no_grad()
    def _target_values(self, batches: Tensor) -> Tensor:
        """[step, sample, action], at each sample's next exam.

        The target network is the agent as the round begins. Working out all its values at once
        saves keeping a copy of it.
        """
        if not self.config.discount:
            return torch.zeros(*batches.shape, ACTIONS)
        following = self.experience.following[batches.flatten()]
        values: Tensor = self.agent.eval()(self.experience.states[AS_RECORDED, following])[0]
        values = values.masked_fill((following == NO_EXAM)[:, None], 0)
        return values.view(*batches.shape, ACTIONS)

    def _step(self, rows: Tensor, next_values: Tensor) -> Tensor:
        """Learn from one batch, and give its loss."""
        views = torch.randint(len(self.experience.states), rows.shape)
        values, logits = self.agent(self.experience.states[views, rows])
        earned = rewards(logits.detach().sigmoid(), self.experience.labels[rows])
        errors = td_errors(values, earned, next_values, self.config.discount)
        if not self.config.both_actions:
            errors = errors.gather(1, _epsilon_greedy(values)[:, None])
        loss = errors.square().mean()
        gradient_step(self.optimizer, loss)
        self.errors[rows] = errors.detach().abs().mean(1)
        return loss.detach()


def _epsilon_greedy(values: Tensor) -> Tensor:
    explores = torch.rand(len(values)) < EXPLORED_SHARE
    return torch.where(explores, torch.randint(ACTIONS, (len(values),)), values.argmax(1))
