"""Onset of hypertension and diabetes from physical exams, after CDR-Detector.

A patient's visits go through these in order, and `scorer` is where they meet:

    features     one clean exam for each day
    record       the conditions and drugs by that day
    bins         each value's position on a common scale
    histories    an exam beside the patient's earlier ones
    network/     the paper's encoder and Q-networks
    linear/      a logistic regression that needs few onsets
    stacking     the blend of those two and boosted trees
    reasons      what raised or lowered the risk, in words, within the known `directions`

`train` labels the exams in `cohort/`, and `fitting` fits the `predictor` to them. Where a site
cannot train, `starters/` serve. `evaluation/` compares it with baselines.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import TYPE_CHECKING, ClassVar

from scoring.contract.inputs import OBSERVATION, WHOLE_RECORD, Input
from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome
from scoring.contract.sources import DRUG_MAP, OBSERVATIONS, PATIENTS, VISITS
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

HYPERTENSION = Outcome(
    name="hypertension",
    title="Hypertension",
    wording="hypertension",
    codes=CodeSets().hypertension,
    cut_points=(0.05, 0.1, 0.2, 0.4),
    published="Framingham hypertension score",
)
DIABETES = Outcome(
    name="diabetes",
    title="Diabetes",
    wording="diabetes",
    codes=CodeSets().diabetes,
    cut_points=(0.01, 0.025, 0.05, 0.15),
    published="Framingham diabetes score",
)
DISEASES = {outcome.name: outcome for outcome in (HYPERTENSION, DIABETES)}


class ExamsModel(Model):
    name = "exams"
    outcomes = tuple(DISEASES.values())
    subjects = PATIENTS
    learns_from = (VISITS, OBSERVATIONS)
    inputs = WHOLE_RECORD
    training_inputs = (*OBSERVATION, Input(DRUG_MAP, DRUG_MAP.names))
    format = 3
    older_formats = (2,)
    about: ClassVar = {
        "purpose": "To rank patients for prevention by their risk of new hypertension or diabetes.",
        "population": "Living patients with a physical exam that has two or more measurements.",
        "exclusions": "Anyone in whom the disease is established or suspected, and anyone whose "
        "age is unknown or far outside the training range.",
        "inputs": "Age and sex, measurements and habits at the last exam and the earlier ones, and "
        "some conditions and drugs. Race and clinic are not inputs.",
        "outcome": "A first diagnosis within {years} years of the exam, by an exam's flag, a "
        "code or a specific drug, of {hypertension} or of {diabetes}.",
        "limits": "It learns who gets diagnosed, which turns on who is examined. Its reasons are "
        "not causes: a drug may be among them for what it says of the patient.",
    }

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        from scoring.models.exams.train import train

        return train(records, options)

    def scorer_class(self) -> Callable[[Artifact, str], Scorer]:
        from scoring.models.exams import scorer

        return scorer.open_version

    def published_scorer(self, options: TrainingOptions) -> Scorer:
        from scoring.models.exams.evaluation.yardsticks import published_scorer

        return published_scorer(options)

    def upgrade(self, artifact: Artifact, stored_format: int) -> Artifact:
        if stored_format == 2:
            return replace(artifact, state=artifact.state | {"from_format_2": True})
        return artifact

    def with_ages_in_whole_years(self, artifact: Artifact) -> Artifact:
        from scoring.models.exams.whole_years import with_ages_in_whole_years

        return with_ages_in_whole_years(artifact)

    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        from scoring.models.exams.outcomes import census

        return census(records, options)

    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        from scoring.models.exams.outcomes import outcomes_of

        return outcomes_of(records, options, scores)

    def incidence(
        self, records: Records, options: TrainingOptions, ages: Mapping[str, Ages]
    ) -> dict[str, Incidence]:
        from scoring.models.exams.outcomes import incidence

        return incidence(records, options, ages)

    def evaluate(
        self,
        records: Records,
        options: TrainingOptions,
        wanted: EvaluationOptions,
        progress: Progress,
    ) -> list[Table]:
        from scoring.models.exams.evaluation.comparison import evaluate

        return evaluate(records, options, wanted, progress)


MODEL = ExamsModel()
