"""The features of each example, from the patient's records up to its index date."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.models.claims.features.concept_counts import concept_counts
from scoring.models.claims.features.definitions import (
    AGE,
    ALL_SETTINGS,
    CLAIMS_IN_A_YEAR,
    COST_IN_A_YEAR,
    SEX,
    YEAR,
    Feature,
    OnRecord,
    Utilization,
)
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.readings import FLAGS, NO_EXAMS, latest_readings
from scoring.models.claims.features.risk_factors import CONDITIONS
from scoring.models.claims.features.utilization import SETTINGS, utilization

# A larger amount is a mistake, and its cents could overflow a sum.
_LARGEST_AMOUNT = 1e12

# The inputs whose distribution each run compares with that of training, by their names there.
_MONITORED: dict[str, Feature] = {
    "age": AGE,
    "claims in the last year": CLAIMS_IN_A_YEAR,
    "cost in the last year": COST_IN_A_YEAR,
    "diagnoses in the last year": Utilization(ALL_SETTINGS, "diagnoses", YEAR),
    "drugs in the last year": Utilization(ALL_SETTINGS, "drugs", YEAR),
}


def features_of(
    examples: pl.DataFrame,
    coded: CodedLines,
    look_back_days: int,
    inpatient: bool,
    exams: pl.DataFrame = NO_EXAMS,
) -> FeatureMatrix:
    """`examples` has patient_id, index_date, age and sex. `exams` are from `exams_of`."""
    lines = coded.lines if inpatient else coded.lines.remove(setting="inpatient")
    history = _history(examples, lines, look_back_days)
    return FeatureMatrix.side_by_side(
        [
            _demographics(examples),
            utilization(history, examples.height),
            concept_counts(history, coded, examples.height),
            _on_record(examples, coded, exams),
            latest_readings(examples, exams),
        ]
    )


def monitored(matrix: FeatureMatrix) -> pl.DataFrame:
    values = matrix.select(list(_MONITORED.values())).values.toarray()
    return pl.DataFrame(values, list(_MONITORED), orient="row")


def _history(examples: pl.DataFrame, lines: pl.DataFrame, look_back_days: int) -> pl.DataFrame:
    """Each example's `row`, with each `line` that it looks back on and how many `days` ago.

    A line's `claim` and `setting` are numbers, and what was paid is in `cents`. A list entry has no
    setting.
    """
    amount = pl.col("paid_amount")
    was_paid = (pl.col("status") != "denied") & (amount.abs() < _LARGEST_AMOUNT)
    paid = pl.when(was_paid).then(amount).otherwise(0)
    numbered = lines.select(
        "line",
        "patient_id",
        "ended",
        "until",
        "claim",
        setting=pl.col("setting").cast(pl.Enum(SETTINGS)).to_physical(),
        # Whole cents add up alike in any order, so a payment and its refund come to nothing.
        cents=(paid * 100).round().cast(pl.Int64),
    )
    index = pl.col("index_date")
    days = (index - pl.min_horizontal(index, pl.max_horizontal("ended", "until"))).dt.total_days()
    return (
        numbered.join(examples["patient_id", "index_date"].with_row_index("row"), on="patient_id")
        .filter(pl.col("ended") <= index, days < look_back_days)
        .select("row", "line", "claim", "setting", "cents", days=days)
    )


def _on_record(examples: pl.DataFrame, coded: CodedLines, exams: pl.DataFrame) -> FeatureMatrix:
    is_condition = pl.col("concept_kind") == "condition"
    from_codes = coded.by_patient("concept_code", where=is_condition).select(
        "patient_id", condition="concept_code", day="ended"
    )
    from_flags = (
        exams.filter(flag).select("patient_id", condition=pl.lit(flag), day="day") for flag in FLAGS
    )
    found = (
        pl.concat([from_codes, *from_flags])
        .group_by("patient_id", "condition")
        .agg(pl.col("day").min())
        .join(examples["patient_id", "index_date"].with_row_index("row"), on="patient_id")
        .filter(pl.col("day") <= pl.col("index_date"))
    )
    columns = found["condition"].cast(pl.Enum(list(CONDITIONS))).to_physical()
    places = (found["row"].to_numpy(), columns.to_numpy())
    values = csr_array((np.ones(found.height), places), (examples.height, len(CONDITIONS)))
    return FeatureMatrix([OnRecord(name) for name in CONDITIONS], values)


def _demographics(examples: pl.DataFrame) -> FeatureMatrix:
    age = pl.col("age").fill_null(0)
    sex = pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=0.5)
    return FeatureMatrix([AGE, SEX], csr_array(examples.select(age, sex).to_numpy()))
