"""The one interface by which jobs and the database know a model."""

from __future__ import annotations

from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

from scoring.contract.sources import CLAIMS, Source

if TYPE_CHECKING:
    from scoring.contract.evidence import Table
    from scoring.contract.frames import Records, Results
    from scoring.contract.progress import Progress
    from scoring.contract.version import Artifact, EvaluationOptions, TrainingOptions


@dataclass(frozen=True)
class Input:
    """The columns that a model reads from one source."""

    source: Source
    columns: tuple[str, ...]

    def __post_init__(self) -> None:
        if unknown := set(self.columns) - set(self.source.names):
            raise ValueError(f"{self.source.name} has no column {sorted(unknown)}")


# What it takes to tell from claims who has a disease, and since when.
DIAGNOSES = Input(
    CLAIMS, ("patient_id", "start_date", "status", "diagnosis_system", "diagnosis_codes")
)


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
    # Holds `training`, `scorer` and `evaluation`. Each loads on first use, since torch is slow to.
    package: str
    # Raised whenever an artifact's contents, or their meaning, change.
    format: int

    def __post_init__(self) -> None:
        if any(self.subject_key not in read.columns for read in self.inputs):
            raise ValueError(f"Every input of {self.name} must include {self.subject_key}")

    @property
    def subject_key(self) -> str:
        return self.subjects.key[0]

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        """Raises NotReady if the records are too few."""
        return cast("Artifact", import_module(f"{self.package}.training").train(records, options))

    def load(self, artifact: Artifact) -> Scorer:
        return cast(Scorer, import_module(f"{self.package}.scorer").Scorer(artifact))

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
