"""What every model's training needs: a seed, a split by patient, and early stopping."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy

import numpy as np
import polars as pl
import torch
from torch import Tensor, nn

from scoring.contract.model import Census
from scoring.errors import NotReady

# Fold 0 holds the test patients. Nothing is fitted on them.
FOLDS = 5
TEST_FOLD = 0
TRAINING_FOLDS = range(1, FOLDS)

# Of patients with the outcome, and of those without: six for each fold.
MIN_PATIENTS = 30


@contextmanager
def seeded(seed: int) -> Iterator[np.random.Generator]:
    """On one thread, since the order of a parallel sum, and so the weights, follow the cores."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield np.random.default_rng(seed)
    finally:
        torch.set_num_threads(threads)


def count_patients(examples: pl.DataFrame) -> tuple[int, int]:
    """How many have a true `label` anywhere, and how many only false ones."""
    found = examples.drop_nulls("label").group_by("patient_id").agg(pl.col("label").any())["label"]
    return int(found.sum()), int((~found).sum())


def require_outcomes(examples: pl.DataFrame, outcome: str, needed: int = MIN_PATIENTS) -> None:
    having, without = count_patients(examples)
    if having < needed or without < MIN_PATIENTS:
        both = f"{needed} of each" if needed == MIN_PATIENTS else f"{needed} and {MIN_PATIENTS}"
        raise NotReady(
            f"Too few outcomes: {having:,} patients with {outcome} and {without:,} without, "
            f"where {both} are needed."
        )


def census_of(examples: pl.DataFrame, require: Callable[[], None]) -> Census:
    """`require` raises NotReady if the examples are too few."""
    having, without = count_patients(examples)
    try:
        require()
    except NotReady as error:
        return Census(having + without, having, str(error))
    return Census(having + without, having, None)


def deal_folds(
    examples: pl.DataFrame, labels: list[str], random: np.random.Generator
) -> pl.DataFrame:
    """Add `fold`: the same for all of a patient's rows, with outcomes spread evenly."""
    patients = (
        examples.group_by("patient_id")
        .agg(pl.col(*labels).max() if labels else [])
        .sort("patient_id")
    )
    folds = (
        patients.with_columns(draw=random.permutation(patients.height))
        .sort(*labels, "draw")
        .select("patient_id", fold=pl.int_range(pl.len()) % FOLDS)
    )
    return examples.join(folds, on="patient_id", maintain_order="left")


def patients_by_use(examples: pl.DataFrame) -> tuple[frozenset[str], frozenset[str]]:
    """The ids in the training folds, and those in the test fold."""
    training, test = examples.remove(fold=TEST_FOLD), examples.filter(fold=TEST_FOLD)
    return frozenset(training["patient_id"]), frozenset(test["patient_id"])


def rotated(examples: pl.DataFrame, test_fold: int) -> pl.DataFrame:
    """The folds renumbered so that this one is the test fold."""
    return examples.with_columns((pl.col("fold") + FOLDS - test_fold) % FOLDS)


def at_most(frame: pl.DataFrame, rows: int, random: np.random.Generator) -> pl.DataFrame:
    """A random sample in the frame's own order."""
    return frame[np.sort(random.permutation(frame.height)[:rows])]


def fit_until_no_gain(
    network: nn.Module,
    epoch: Callable[[], None],
    validation_loss: Callable[[], float],
    epochs: int,
    patience: int,
) -> None:
    """Train, and leave the network as it was at its best epoch."""
    best, best_epoch, weights = np.inf, 0, deepcopy(network.state_dict())
    for number in range(epochs):
        network.train()
        epoch()
        network.eval()
        with torch.no_grad():
            loss = validation_loss()
        if loss < best:
            best, best_epoch, weights = loss, number, deepcopy(network.state_dict())
        elif number - best_epoch >= patience:
            break
    network.load_state_dict(weights)


def balanced_loss(logits: Tensor, labels: Tensor) -> float:
    """Cross-entropy with both classes counting alike, as they do in a balanced training set."""
    losses = nn.functional.binary_cross_entropy_with_logits(
        logits, labels.float(), reduction="none"
    )
    return float(losses[labels].mean() + losses[~labels].mean()) / 2


def descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    torch.autograd.backward(loss)
    optimizer.step()
