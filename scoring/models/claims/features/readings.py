"""The latest pressure, smoking status, BMI and laboratory results before each index date."""

import polars as pl
from scipy.sparse import csr_array

from scoring.contract.frames import Records
from scoring.models.claims.features.definitions import Reading
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.patient.measurements import readings_of

# An older value says too little of the patient today.
MAX_AGE = "1826d"
# The values of the reading `smoking`. They are not 0 and 1, since 0 stands for no reading.
NON_SMOKER = 1
SMOKER = 2
# The conditions that an exam can flag.
FLAGS = ("hypertension", "diabetes")

NO_EXAMS = pl.Schema(
    {"patient_id": pl.String, "day": pl.Date}
    | dict.fromkeys(READINGS, pl.Float32)
    | dict.fromkeys(FLAGS, pl.Boolean)
).to_frame()


def exams_of(records: Records) -> pl.DataFrame:
    """`patient_id`, `day`, the READINGS and the FLAGS, for each exam that has any. In order."""
    height_m = pl.col("height_cm").forward_fill().over("patient_id") / 100
    smokes = pl.col("smoking") == "current"
    exams = readings_of(records).exams.with_columns(
        day="visit_date",
        bmi=pl.coalesce("bmi", pl.col("weight_kg") / height_m**2),
        systolic_bp=pl.coalesce("systolic_bp", "systolic_bp_right"),
        smoking=pl.when(smokes).then(SMOKER).when(~smokes).then(NON_SMOKER),
    )
    says_something = pl.any_horizontal(pl.col(*READINGS).is_not_null(), *FLAGS)
    return exams.select(NO_EXAMS.columns).cast(NO_EXAMS.schema).filter(says_something)


def days_measured(exams: pl.DataFrame, measurements: list[str]) -> pl.DataFrame:
    """`patient_id` and `day` of the exams that have one of these."""
    has_one = pl.any_horizontal(False, *(pl.col(name).is_not_null() for name in measurements))
    return exams.filter(has_one).select("patient_id", "day")


def latest_readings(examples: pl.DataFrame, exams: pl.DataFrame) -> FeatureMatrix:
    taken = [name for name in READINGS if exams[name].count()]
    found = examples.select("patient_id", day="index_date").with_row_index().sort("day")
    for name in taken:
        values = exams.select("patient_id", "day", name).drop_nulls()
        found = found.join_asof(
            values, on="day", by="patient_id", tolerance=MAX_AGE, check_sortedness=False
        )
    table = found.sort("index").select("index", *taken).fill_null(0).to_numpy()
    return FeatureMatrix([Reading(name) for name in taken], csr_array(table[:, 1:]))
