"""The one interface by which jobs and the database know a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from scoring.contract.sources import CLAIMS, COVERAGE, VISITS, Source

if TYPE_CHECKING:
    import polars as pl

    from scoring.contract.evidence import Table
    from scoring.contract.frames import Records, Results
    from scoring.contract.progress import Progress
    from scoring.contract.version import Artifact, EvaluationOptions, Incidence, TrainingOptions


@dataclass(frozen=True)
class Input:
    """The columns that a model reads from one source."""

    source: Source
    columns: tuple[str, ...]
    # A row that has nothing in this column bears on no score.
    needs: str | None = None

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(self.source.names):
            raise ValueError(f"{self.source.name} has no column {sorted(unknown)}")


# What it takes to tell from claims who has a disease, and since when.
DIAGNOSES = Input(
    CLAIMS,
    (
        *("patient_id", "start_date", "status", "diagnosis_system", "diagnosis_codes"),
        # A void finds its original by these.
        *("claim_id", "paid_amount"),
    ),
    needs="diagnosis_codes",
)
# With the deaths, these tell when each patient was under observation.
OBSERVATION = (
    Input(COVERAGE, COVERAGE.names),
    Input(VISITS, ("patient_id", "visit_date")),
    Input(CLAIMS, ("patient_id", "start_date", "status")),
)


@dataclass(frozen=True)
class Census:
    """The patients whose outcome is known, and how many had it."""

    eligible: int
    having: int
    # Why that is not enough to train on, if it is not.
    shortfall: str | None


class Scorer(Protocol):
    def __call__(self, records: Records) -> Results:
        """Give every subject a row for every outcome, whoever else is in the batch."""


@dataclass(frozen=True)
class Model:
    name: str
    outcomes: tuple[str, ...]
    # Each row of this source is one subject: the unit that is fingerprinted and scored.
    subjects: Source
    # Without records in this source there is nothing to learn from.
    learns_from: Source
    # Everything that a score depends on, and nothing else: these are what is fingerprinted.
    inputs: tuple[Input, ...]
    # What training reads as well, such as labels.
    training_inputs: tuple[Input, ...]
    # Holds `training`, `scorer`, `evaluation` and `outcomes`. Each loads on first use.
    package: str
    # Raised whenever an artifact's contents, or their meaning, change.
    format: int
    # The card's purpose, population, exclusions, inputs, outcome and limits. {years} is filled in,
    # and so is the name of a code set.
    about: Mapping[str, str] = field(hash=False)

    def __post_init__(self) -> None:
        if any(self.subject_key not in read.columns for read in self.inputs):
            raise ValueError(f"Every input of {self.name} must include {self.subject_key}")

    @property
    def subject_key(self) -> str:
        return self.subjects.key[0]

    @property
    def sources(self) -> list[Source]:
        return [read.source for read in self.inputs]

    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        return dict(import_module(f"{self.package}.outcomes").census(records, options))

    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        """Those of some scores whose outcome is known by now, with `label` and `weight`."""
        outcomes = import_module(f"{self.package}.outcomes")
        return cast("pl.DataFrame", outcomes.outcomes_of(records, options, scores))

    def incidence(self, records: Records, options: TrainingOptions) -> dict[str, Incidence]:
        """For each outcome of a model that forecasts, a plain count of its new diagnoses."""
        return dict(import_module(f"{self.package}.outcomes").incidence(records, options))

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        """Raises NotReady if the records are too few."""
        return cast("Artifact", import_module(f"{self.package}.training").train(records, options))

    def import_scorer(self) -> None:
        import_module(f"{self.package}.scorer")

    def load(self, artifact: Artifact, device: str = "cpu") -> Scorer:
        return cast(Scorer, import_module(f"{self.package}.scorer").Scorer(artifact, device))

    def evaluate(
        self,
        records: Records,
        options: TrainingOptions,
        wanted: EvaluationOptions,
        progress: Progress,
    ) -> list[Table]:
        """Cross-validate beside the baselines."""
        evaluation = import_module(f"{self.package}.evaluation")
        return cast("list[Table]", evaluation.evaluate(records, options, wanted, progress))
