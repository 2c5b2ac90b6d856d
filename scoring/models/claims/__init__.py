"""Risk of ischemic stroke, and of a site's own outcomes, from the whole record."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, ClassVar

from scoring.contract.inputs import OBSERVATION, WHOLE_RECORD, Input
from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome
from scoring.contract.sources import (
    CLAIMS,
    CONDITIONS,
    DRUG_MAP,
    MEDICATIONS,
    OBSERVATIONS,
    PATIENTS,
    VISITS,
)
from scoring.contract.vocabulary.code_sets import CodeSets

if TYPE_CHECKING:
    import polars as pl

    from scoring.contract.evidence import Table
    from scoring.contract.frames import Records
    from scoring.contract.model import Census, Scorer
    from scoring.contract.progress import Progress
    from scoring.contract.version import (
        Ages,
        Artifact,
        EvaluationOptions,
        Incidence,
        TrainingOptions,
    )

STROKE = Outcome(
    name="stroke",
    title="Stroke",
    wording="ischemic stroke",
    codes=CodeSets().stroke,
    cut_points="site",
    published="Framingham stroke profile",
)


class ClaimsModel(Model):
    name = "claims"
    outcomes = (STROKE,)
    takes_site_outcomes = True
    subjects = PATIENTS
    learns_from = (CLAIMS, CONDITIONS, MEDICATIONS, VISITS, OBSERVATIONS)
    inputs = WHOLE_RECORD
    training_inputs = (*OBSERVATION, Input(DRUG_MAP, DRUG_MAP.names))
    format = 4
    older_formats = (2,)
    about: ClassVar = {
        "purpose": "To rank patients for prevention by their risk of a first stay for {stroke}.",
        "population": "Living patients with a claim, a condition, a medication or a reading.",
        "exclusions": "Anyone whose record shows the outcome already, or for stroke any "
        "{cerebrovascular}. Also anyone whose codes are all in systems that it has not learned, or "
        "whose age is unknown or far outside the training range. A patient with a TIA is scored, "
        "with a flag.",
        "inputs": "Age and sex; known risk factors, however old; the latest pressure, smoking "
        "status, BMI, lipids, glucose, HbA1c and eGFR; and up to three years of diagnoses, drugs, "
        "and counts and costs of any claims. Race and clinic are not inputs.",
        "outcome": "A hospital stay for {stroke}, or a new entry of it among the conditions, "
        "within {years} years of the latest record.",
        "limits": "Records show the care that was given, so the risk of someone with little access "
        "to care may be too low. Its reasons are not causes.",
    }

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        from scoring.models.claims.train import train

        return train(records, options)

    def scorer_class(self) -> Callable[[Artifact, str], Scorer]:
        from scoring.models.claims import scorer

        return scorer.Scorer

    def published_scorer(self, options: TrainingOptions) -> Scorer | None:
        from scoring.models.claims.starter.equation import LONGEST_HORIZON
        from scoring.models.claims.starter.published import as_published

        return (
            self.load(as_published(options)) if options.horizon_years <= LONGEST_HORIZON else None
        )

    def upgrade(self, artifact: Artifact, stored_format: int) -> Artifact:
        from scoring.models.claims.upgrade import from_format_2

        return from_format_2(artifact) if stored_format == 2 else artifact

    def with_ages_in_whole_years(self, artifact: Artifact) -> Artifact:
        from scoring.models.claims.whole_years import with_ages_in_whole_years

        return with_ages_in_whole_years(artifact)

    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        from scoring.models.claims.outcomes import census

        return census(records, options)

    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        from scoring.models.claims.outcomes import outcomes_of

        return outcomes_of(records, options, scores)

    def incidence(
        self, records: Records, options: TrainingOptions, ages: Mapping[str, Ages]
    ) -> dict[str, Incidence]:
        from scoring.models.claims.outcomes import incidence

        return incidence(records, options, ages)

    def evaluate(
        self,
        records: Records,
        options: TrainingOptions,
        wanted: EvaluationOptions,
        progress: Progress,
    ) -> list[Table]:
        from scoring.models.claims.evaluation.comparison import evaluate

        return evaluate(records, options, wanted, progress)


MODEL = ClaimsModel()
