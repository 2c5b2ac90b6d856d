"""Whether the subjects of a run are like those that the version was trained on."""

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


@dataclass(frozen=True)
class Drift:
    input: str
    subjects: int
    mean: float | None
    training_mean: float | None
    psi: float
    shifted: bool

    def describe(self) -> str:
        now, then = ("none" if m is None else f"{m:,.4g}" for m in (self.mean, self.training_mean))
        return f"{self.input} (mean {now}, in training {then})"


def distributions_of(
    inputs: pl.DataFrame, scores: Mapping[str, NDArray[Any]]
) -> dict[str, Distribution]:
    """`scores` has some probabilities for each outcome."""
    columns = {column.name: _floats(column) for column in inputs}
    columns |= {_score_name(outcome): values for outcome, values in scores.items()}
    spreads = {}
    for name, values in columns.items():
        known = values[~np.isnan(values)]
        deciles = np.quantile(known, np.arange(1, 10) / 10) if len(known) else known
        # A decile can be one patient's own age, which must not be known to the day.
        deciles = deciles.round() if name == "age" else deciles
        # Just above each decile, so that a value which most share, such as 0, gets its own bin.
        edges = np.unique(deciles + 1e-9 + 1e-6 * np.abs(deciles)).tolist()
        shares = (_counts(values, edges) / len(values)).tolist()
        spreads[name] = Distribution(
            edges=edges, shares=shares, mean=known.mean() if len(known) >= SMALLEST_CELL else None
        )
    return spreads


class Monitor:
    """Adds up a run's batches."""

    def __init__(self, spreads: dict[str, Distribution]) -> None:
        self.spreads = spreads
        self.counts = {name: np.zeros(len(spread.shares)) for name, spread in spreads.items()}
        self.sums: dict[str, float] = defaultdict(float)

    def add(self, made: Results, subjects: pl.DataFrame) -> None:
        """Count only these subjects."""
        scores, inputs = (
            rows.join(subjects, on="subject_id", how="semi") if rows.height else rows
            for rows in (made.scores["subject_id", "outcome", "probability"], made.inputs)
        )
        scored = scores.drop_nulls().group_by("outcome")
        columns = [rows["probability"].alias(_score_name(name)) for (name,), rows in scored]
        for column in (*columns, *inputs):
            if spread := self.spreads.get(column.name):
                self.counts[column.name] += _counts(_floats(column), spread.edges)
                self.sums[column.name] += float(np.nansum(_floats(column)))

    def merge(self, other: "Monitor") -> None:
        for name, counts in other.counts.items():
            self.counts[name] += counts
            self.sums[name] += other.sums[name]

    def drift(self) -> list[Drift]:
        return [self._drift(name, counts) for name, counts in self.counts.items() if counts.any()]

    def _drift(self, name: str, counts: NDArray[Any]) -> Drift:
        subjects, known, spread = int(counts.sum()), counts[:-1].sum(), self.spreads[name]
        # Both sides get a little in every bin, or one empty bin would make the index infinite.
        now, then = counts / subjects + 0.005, np.array(spread.shares) + 0.005
        psi = float((now - then) @ np.log(now / then))
        # Chance alone gives about bins / subjects.
        shifted = subjects >= MIN_SUBJECTS and psi > SHIFT + 3 * len(counts) / subjects
        mean = float(self.sums[name] / known) if known >= SMALLEST_CELL else None
        return Drift(name, subjects, mean, spread.mean, psi, shifted)


def _score_name(outcome: str) -> str:
    return f"{outcome} probability"


def _floats(column: pl.Series) -> NDArray[Any]:
    return column.cast(pl.Float64).to_numpy()


def _counts(values: NDArray[Any], edges: list[float]) -> NDArray[Any]:
    bins = np.where(np.isnan(values), len(edges) + 1, np.searchsorted(edges, values, "right"))
    return np.bincount(bins, minlength=len(edges) + 2)
