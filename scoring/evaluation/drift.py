"""Whether the subjects of a run are like those that the version was trained on.

Each input and score is counted into the deciles that it had in training. The population stability
index (PSI) then compares the two histograms: it sums (now - then) * log(now / then) over the bins.
"""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from scoring.contract.frames import Results
from scoring.contract.privacy import SMALLEST_CELL
from scoring.contract.version import Distribution

# The usual mark of a large shift in the population stability index.
SHIFT = 0.25
MIN_SUBJECTS = 30
# Added to every bin's share, or one empty bin would make the index infinite.
_SMOOTHING = 0.005


@dataclass(frozen=True)
class Drift:
    input: str
    subjects: int
    mean: float | None
    training_mean: float | None
    psi: float
    shifted: bool

    def describe(self) -> str:
        return (
            f"{self.input} (mean {_written(self.mean)}, in training {_written(self.training_mean)})"
        )


def distributions_of(
    inputs: pl.DataFrame, scores: Mapping[str, NDArray[Any]]
) -> dict[str, Distribution]:
    """`scores` has some probabilities for each outcome."""
    columns = {column.name: _floats(column) for column in inputs}
    columns |= {score_name(outcome): values for outcome, values in scores.items()}
    return {name: _distribution(name, values) for name, values in columns.items()}


def _distribution(name: str, values: NDArray[Any]) -> Distribution:
    known = values[~np.isnan(values)]
    deciles = np.quantile(known, np.arange(1, 10) / 10) if len(known) else known
    if name == "age":
        # A decile can be one patient's own age, which must not be known to the day.
        deciles = deciles.round()
    # Just above each decile, so that a value which most share, such as 0, gets its own bin.
    edges = np.unique(deciles + 1e-9 + 1e-6 * np.abs(deciles)).tolist()
    return Distribution(
        edges=edges,
        shares=(_counts(values, edges) / len(values)).tolist(),
        mean=known.mean() if len(known) >= SMALLEST_CELL else None,
    )


class Monitor:
    """Adds up a run's batches."""

    def __init__(self, training: dict[str, Distribution]) -> None:
        self.training = training
        self.counts = {name: np.zeros(len(found.shares)) for name, found in training.items()}
        self.sums: dict[str, float] = defaultdict(float)

    def add(self, made: Results, subjects: pl.DataFrame) -> None:
        """Count only these subjects."""
        scores = _rows_of(subjects, made.scores["subject_id", "outcome", "probability"])
        for (outcome,), rows in scores.drop_nulls().group_by("outcome"):
            self._count(score_name(outcome), rows["probability"])
        for column in _rows_of(subjects, made.inputs):
            self._count(column.name, column)

    def merge(self, other: "Monitor") -> None:
        for name, counts in other.counts.items():
            self.counts[name] += counts
            self.sums[name] += other.sums[name]

    def drift(self) -> list[Drift]:
        return [self._drift(name, counts) for name, counts in self.counts.items() if counts.any()]

    def _count(self, name: str, column: pl.Series) -> None:
        if name in self.training:
            values = _floats(column)
            self.counts[name] += _counts(values, self.training[name].edges)
            self.sums[name] += float(np.nansum(values))

    def _drift(self, name: str, counts: NDArray[Any]) -> Drift:
        training = self.training[name]
        subjects = int(counts.sum())
        now = counts / subjects + _SMOOTHING
        then = np.array(training.shares) + _SMOOTHING
        psi = float((now - then) @ np.log(now / then))
        by_chance = len(counts) / subjects
        shifted = subjects >= MIN_SUBJECTS and psi > SHIFT + 3 * by_chance
        # The last bin is of the missing values.
        known = counts[:-1].sum()
        mean = float(self.sums[name] / known) if known >= SMALLEST_CELL else None
        return Drift(name, subjects, mean, training.mean, psi, shifted)


def _rows_of(subjects: pl.DataFrame, rows: pl.DataFrame) -> pl.DataFrame:
    return rows.join(subjects, on="subject_id", how="semi") if rows.height else rows


def _written(mean: float | None) -> str:
    return "none" if mean is None else f"{mean:,.4g}"


def score_name(outcome: str) -> str:
    return f"{outcome} probability"


def _floats(column: pl.Series) -> NDArray[Any]:
    return column.cast(pl.Float64).to_numpy()


def _counts(values: NDArray[Any], edges: list[float]) -> NDArray[Any]:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, "right"))
    return np.bincount(bins, minlength=len(edges) + 2)
