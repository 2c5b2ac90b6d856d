"""What a site's exams are enough to learn: which attributes, and which diseases."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING

import polars as pl

from scoring.contract.privacy import SMALLEST_CELL
from scoring.errors import NotReady
from scoring.models.common.census import MIN_PATIENTS, count_patients, require_outcomes
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.starters import MIN_OUTCOMES
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.features import ATTRIBUTES, learnable, masked, usable
from scoring.models.exams.record import learnable_entries

if TYPE_CHECKING:
    # They need torch, and `check` does not.
    from scoring.models.exams.starters import Starters

# MIN_ONSETS will do with a starter to build on, or where single exams show MIN_DIAGNOSED patients
# with the disease, and without.
MIN_ONSETS = 5
MIN_DIAGNOSED = 75
# Under so many patients with an onset, a network would fit noise. The starter takes its place.
ONSETS_FOR_NETWORK = 100
_ADVICE = (
    "More years of records would help. Where only the exams' flags tell of a diagnosis, set "
    "--horizon-years near the gap between exams."
)


@dataclass(frozen=True)
class Cohort:
    # As `masked` gives them. Only those that are `usable` have labels.
    exams: pl.DataFrame
    attributes: list[str]
    # The conditions and drugs.
    entries: list[str]
    diseases: list[str]
    # The other diseases, each with the reason.
    untrained: dict[str, str]
    # What training builds on.
    starters: Starters


def cohort_of(exams: pl.DataFrame, starters: Starters, config: Hyperparameters) -> Cohort:
    """The exams are `sampled`."""
    built_on = list(starters.models()) if config.blended else []
    labels = pl.col(f"{disease}_label" for disease in DISEASES)
    training = exams.remove(fold=TEST_FOLD)
    labelled = training.filter(pl.any_horizontal(labels.is_not_null()))
    known = set(learnable(labelled.filter("typical")))
    if all(count_onsets(examples_of(training, name)) < ONSETS_FOR_NETWORK for name in DISEASES):
        # A starter has learned its attributes elsewhere, so those need no label here.
        taken = learnable(training.filter("typical"), fewest=SMALLEST_CELL)
        known |= {name for one in built_on for name in starters.attributes(one) if name in taken}
    attributes = [name for name in ATTRIBUTES if name in known]
    entries = learnable_entries(labelled) if config.findings else []
    measured = (masked if config.sparse_history else usable)(exams, attributes)
    measured = measured.with_columns(pl.when("usable").then(labels))
    diseases = []
    untrained = {}
    for disease in DISEASES:
        outcome = f"new {disease} within {starters.years} years of an exam"
        with_two = f"{outcome} that has two common measurements"
        try:
            require_onsets(exams, disease, outcome, disease in built_on)
            require_onsets(measured, disease, with_two, disease in built_on)
            diseases.append(disease)
        except NotReady as error:
            untrained[disease] = f"{error} {_ADVICE}"
    return Cohort(measured, attributes, entries, diseases, untrained, starters)


def require_onsets(exams: pl.DataFrame, disease: str, outcome: str, has_starter: bool) -> None:
    single_exams_help = min(_count_diagnosed(exams, disease)) >= MIN_DIAGNOSED
    require_outcomes(
        examples_of(exams, disease),
        outcome,
        needed=MIN_ONSETS if has_starter or single_exams_help else MIN_PATIENTS,
        needed_without=MIN_OUTCOMES if has_starter else MIN_PATIENTS,
    )


def count_onsets(examples: pl.DataFrame) -> int:
    return count_patients(examples)[0]


def _count_diagnosed(exams: pl.DataFrame, disease: str) -> tuple[int, int]:
    """The patients who have the disease at some exam, and those who never do."""
    return count_patients(exams.select("patient_id", label=f"{disease}_now"))
