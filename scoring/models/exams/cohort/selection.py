"""What a site's exams are enough to learn: which attributes, and which diseases."""

from dataclasses import dataclass

import polars as pl

from scoring.errors import NotReady
from scoring.models.common.census import MIN_PATIENTS, count_patients, require_outcomes
from scoring.models.common.folds import TEST_FOLD
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.features import learnable, usable

# MIN_ONSETS will do where single exams show MIN_DIAGNOSED patients with the disease, and without.
MIN_ONSETS = 5
MIN_DIAGNOSED = 75
# Under so many patients with an onset, a network would fit noise. The linear model serves alone.
FEW_ONSETS = 60


@dataclass(frozen=True)
class Cohort:
    # Those with enough measurements.
    exams: pl.DataFrame
    attributes: list[str]
    diseases: list[str]
    # The other diseases, each with the reason.
    untrained: dict[str, str]


def cohort_of(exams: pl.DataFrame, horizon_years: int) -> Cohort:
    labelled = pl.any_horizontal(pl.col(f"{disease}_label").is_not_null() for disease in DISEASES)
    attributes = learnable(exams.remove(fold=TEST_FOLD).filter(labelled))
    measured = usable(exams, attributes)
    diseases = []
    untrained = {}
    for disease in DISEASES:
        outcome = f"new {disease} within {horizon_years} years of an exam"
        try:
            require_onsets(exams, disease, outcome)
            require_onsets(measured, disease, f"{outcome} that has two common measurements")
            diseases.append(disease)
        except NotReady as error:
            untrained[disease] = str(error)
    if not diseases:
        raise NotReady(
            f"{' '.join(untrained.values())} Import more years, or try another --horizon-years. "
            "Where only the exams' flags tell of a diagnosis, set it near the gap between exams."
        )
    return Cohort(measured, attributes, diseases, untrained)


def require_onsets(exams: pl.DataFrame, disease: str, outcome: str) -> None:
    single_exams_help = min(_count_diagnosed(exams, disease)) >= MIN_DIAGNOSED
    needed = MIN_ONSETS if single_exams_help else MIN_PATIENTS
    require_outcomes(examples_of(exams, disease), outcome, needed)


def has_few_onsets(exams: pl.DataFrame, disease: str) -> bool:
    """And enough single exams to stand in for them."""
    diagnosed, _ = _count_diagnosed(exams, disease)
    onsets, _ = count_patients(examples_of(exams, disease))
    return onsets < FEW_ONSETS and diagnosed >= MIN_DIAGNOSED / 2


def _count_diagnosed(exams: pl.DataFrame, disease: str) -> tuple[int, int]:
    """The patients who have the disease at some exam, and those who never do."""
    return count_patients(exams.select("patient_id", label=f"{disease}_now"))
