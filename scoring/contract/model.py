"""The one interface by which jobs and the database know a model."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from copy import copy
from dataclasses import dataclass
from typing import TYPE_CHECKING, ClassVar, Protocol, Self

from scoring.contract.inputs import Input
from scoring.contract.sources import (
    PATIENTS,
    STATEMENTS,
    Source,
)
from scoring.errors import NotReady

if TYPE_CHECKING:
    import polars as pl

    from scoring.contract.details import Detail
    from scoring.contract.evidence import Table
    from scoring.contract.frames import Records, Results
    from scoring.contract.outcomes import Outcome
    from scoring.contract.progress import Progress
    from scoring.contract.version import (
        Ages,
        Artifact,
        EvaluationOptions,
        Incidence,
        TrainingOptions,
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


class Step:
    """A part of the night: it reads some subjects' records again whenever they change."""

    name: str
    # Each row of this source is one subject: the unit that is fingerprinted and scored.
    subjects: Source
    # Without records in any of these sources there is nothing to learn from.
    learns_from: tuple[Source, ...]
    # Everything that a score depends on, and nothing else: these are what is fingerprinted.
    inputs: tuple[Input, ...]
    # The tables that it fills besides any scores.
    details: ClassVar[tuple[Detail, ...]] = ()

    def __init__(self) -> None:
        if any(self.subject_key not in read.columns for read in self.inputs):
            raise ValueError(f"Every input of {self.name} must include {self.subject_key}")

    @property
    def subject_key(self) -> str:
        return self.subjects.key[0]

    @property
    def scores_records(self) -> bool:
        """Whether its subjects are single records, such as notes, and not patients."""
        return self.subjects != PATIENTS

    @property
    def sources(self) -> list[Source]:
        return [read.source for read in self.inputs]

    @property
    def guarded_inputs(self) -> list[Input]:
        """Statements are our own results. They rightly vanish with the version that found them."""
        return [read for read in self.inputs if read.source != STATEMENTS]


class Model(Step, ABC):
    """A model is a subclass of this, in a folder of its own under scoring/models.

    Each method imports its code when it is called. So a command that needs only the declarations,
    such as a night with nothing to score, never loads torch.
    """

    outcomes: tuple[Outcome, ...]
    # Whether a site's own outcomes join them. See `for_options`.
    takes_site_outcomes: ClassVar[bool] = False
    # What training reads as well, such as labels.
    training_inputs: ClassVar[tuple[Input, ...]] = ()
    # Raised whenever an artifact's contents, or their meaning, change.
    format: ClassVar[int]
    # The earlier formats that `upgrade` can bring up to date.
    older_formats: ClassVar[tuple[int, ...]] = ()
    # The card's purpose, population, exclusions, inputs, outcome and limits. {years} is filled in,
    # and so is the name of a code set.
    about: ClassVar[Mapping[str, str]]

    @property
    def outcome_names(self) -> tuple[str, ...]:
        return tuple(outcome.name for outcome in self.outcomes)

    @property
    def forecasts(self) -> bool:
        return any(outcome.forecast for outcome in self.outcomes)

    def for_options(self, options: TrainingOptions) -> Self:
        """The model with the outcomes of one version: its own, and then the site's."""
        if not self.takes_site_outcomes:
            return self
        model = copy(self)
        added = (outcome.named(name) for name, outcome in sorted(options.outcomes.items()))
        model.outcomes = (*type(self)().outcomes, *added)
        return model

    def record_days(self, records: Records) -> pl.DataFrame:
        """The `patient_id` and `day` of each record that the model learns from."""
        import polars as pl

        return pl.concat(
            records[source.name].select("patient_id", day=pl.max_horizontal(source.due))
            for source in self.learns_from
        )

    @abstractmethod
    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        """Raises NotReady if the records are too few, and it has no starter to offer.

        See `models/common/starters.py`. At a large site, `records` is a random sample of the
        patients, and `contract/batches.py` gives the rest. That holds for `evaluate` too.
        """

    @abstractmethod
    def scorer_class(self) -> Callable[[Artifact, str], Scorer]:
        """What opens a version for scoring, given its artifact and the device."""

    def load(self, artifact: Artifact, device: str = "cpu") -> Scorer:
        return self.scorer_class()(artifact, device)

    def published_scorer(self, options: TrainingOptions) -> Scorer | None:
        """Scores each outcome by its `published` equation, as a yardstick for any version."""
        return None

    def reads(self, stored_format: int) -> bool:
        return stored_format == self.format or stored_format in self.older_formats

    def upgrade(self, artifact: Artifact, stored_format: int) -> Artifact:
        """The same version in today's format. It must give the same scores.

        This is called whenever a version is read, from the registry or from a file, in any format
        that the model `reads`. The stored copy stays as it is. Raises ValueError if the artifact
        is not of the stated format.
        """
        return artifact

    def with_ages_in_whole_years(self, artifact: Artifact) -> Artifact:
        """The version as it may be exported, since an age to the day could point to a patient.

        Scores move as little as they can. A version that holds no such age comes back unchanged.
        """
        return artifact

    @abstractmethod
    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        """For `check`: how many patients there are to learn each outcome from."""

    @abstractmethod
    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        """Those of some scores whose outcome is known by now, with `label` and `weight`."""

    def incidence(
        self, records: Records, options: TrainingOptions, ages: Mapping[str, Ages]
    ) -> dict[str, Incidence]:
        """For each outcome that is a forecast, a plain count of its new diagnoses at any `ages`."""
        return {}

    def evaluate(
        self,
        records: Records,
        options: TrainingOptions,
        wanted: EvaluationOptions,
        progress: Progress,
    ) -> list[Table]:
        """Cross-validate beside the baselines."""
        raise NotReady(f"The {self.name} model has no cross-validation.")
