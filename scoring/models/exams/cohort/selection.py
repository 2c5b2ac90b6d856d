"""What a site's exams are enough to learn: which attributes, and which diseases."""

from dataclasses import dataclass

import polars as pl

from scoring.errors import NotReady
from scoring.models.common.census import MIN_PATIENTS, count_patients, require_outcomes
from scoring.models.common.folds import TEST_FOLD
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.features import learnable, masked, usable
from scoring.models.exams.record import learnable_entries

# MIN_ONSETS will do where single exams show MIN_DIAGNOSED patients with the disease, and without.
MIN_ONSETS = 5
MIN_DIAGNOSED = 75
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


def cohort_of(exams: pl.DataFrame, horizon_years: int, config: Hyperparameters) -> Cohort:
    """The exams are `sampled`."""
    labels = pl.col(f"{disease}_label" for disease in DISEASES)
    labelled = exams.remove(fold=TEST_FOLD).filter(pl.any_horizontal(labels.is_not_null()))
    attributes = learnable(labelled.filter("typical"))
    entries = learnable_entries(labelled) if config.findings else []
    measured = (masked if config.sparse_history else usable)(exams, attributes)
    measured = measured.with_columns(pl.when("usable").then(labels))
    diseases = []
    untrained = {}
    for disease in DISEASES:
        outcome = f"new {disease} within {horizon_years} years of an exam"
        try:
            require_onsets(exams, disease, outcome)
            require_onsets(measured, disease, f"{outcome} that has two common measurements")
            diseases.append(disease)
        except NotReady as error:
            untrained[disease] = f"{error} {_ADVICE}"
    return Cohort(measured, attributes, entries, diseases, untrained)


def require_onsets(exams: pl.DataFrame, disease: str, outcome: str) -> None:
    single_exams_help = min(_count_diagnosed(exams, disease)) >= MIN_DIAGNOSED
    needed = MIN_ONSETS if single_exams_help else MIN_PATIENTS
    require_outcomes(examples_of(exams, disease), outcome, needed)


def _count_diagnosed(exams: pl.DataFrame, disease: str) -> tuple[int, int]:
    """The patients who have the disease at some exam, and those who never do."""
    return count_patients(exams.select("patient_id", label=f"{disease}_now"))
