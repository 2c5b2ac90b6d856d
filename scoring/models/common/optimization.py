"""Training a network: gradient steps, and early stopping."""

import math
from collections.abc import Callable
from copy import deepcopy

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits


def gradient_step(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()


def fit_until_no_gain(
    network: nn.Module,
    epoch: Callable[[], None],
    validation_loss: Callable[[], float],
    epochs: int,
    patience: int,
) -> None:
    """Early stopping: train until `patience` epochs bring no gain, and keep the best weights."""
    best_loss = math.inf
    best_epoch = 0
    best_weights = deepcopy(network.state_dict())
    for number in range(epochs):
        network.train()
        epoch()
        network.eval()
        with torch.no_grad():
            loss = validation_loss()
        if loss < best_loss:
            best_loss = loss
            best_epoch = number
            best_weights = deepcopy(network.state_dict())
        elif number - best_epoch >= patience:
            break
    network.load_state_dict(best_weights)


def balanced_loss(logits: Tensor, labels: Tensor) -> float:
    """Cross-entropy with both classes counting alike, as they do in a balanced training set."""
    losses = binary_cross_entropy_with_logits(logits, labels.float(), reduction="none")
    return float(losses[labels].mean() + losses[~labels].mean()) / 2
