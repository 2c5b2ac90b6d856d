"""A toy model to copy: from a visit's waist, the probability that its patient is obese.

Put this folder in scoring/models/, and `nightrounds train toy --activate` trains it. This file
declares the model, `train` fits it, and `scorer` scores with what was fitted.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, ClassVar

from scoring.contract.inputs import Input
from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome
from scoring.contract.sources import VISITS
from scoring.contract.vocabulary.code_sets import CodeSets

if TYPE_CHECKING:
    import polars as pl

    from scoring.contract.frames import Records
    from scoring.contract.model import Census, Scorer
    from scoring.contract.version import Artifact, TrainingOptions

OBESITY = Outcome(
    name="obesity",
    title="Obesity",
    wording="obesity",
    codes=CodeSets().obesity,
    cut_points=(0.2, 0.8),
    labels=("unlikely", "uncertain", "likely"),
    forecast=False,
)


class ToyModel(Model):
    name = "toy"
    outcomes = (OBESITY,)
    # Each visit gets a score, and a patient gets that of their highest visit.
    subjects = VISITS
    learns_from = (VISITS,)
    inputs = (Input(VISITS, ("visit_id", "patient_id", "visit_date", "waist_cm")),)
    training_inputs = (Input(VISITS, ("bmi",)),)
    format = 1
    about: ClassVar = {
        "purpose": "To show how a model is added.",
        "population": "Patients with visits.",
        "exclusions": "Visits with no waist measurement.",
        "inputs": "The waist alone.",
        "outcome": "That the visit's BMI is 30 or more.",
        "limits": "It is a toy.",
    }

    def train(self, records: Records, options: TrainingOptions) -> Artifact:
        from .train import train

        return train(records, options)

    def scorer_class(self) -> Callable[[Artifact, str], Scorer]:
        from . import scorer

        return scorer.Scorer

    def census(self, records: Records, options: TrainingOptions) -> dict[str, Census]:
        from .train import census

        return census(records)

    def outcomes_of(
        self, records: Records, options: TrainingOptions, scores: pl.DataFrame
    ) -> pl.DataFrame:
        from .train import labelled_visits

        labels = labelled_visits(records).select("subject_id", "label", "weight")
        return scores.join(labels, on="subject_id")


MODEL = ToyModel()
