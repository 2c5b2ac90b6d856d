"""The starter's scores, with their reasons and an account of what was assumed."""

import polars as pl

from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import CONDITIONS, READINGS
from scoring.models.claims.starter.equation import ASSUMED_PRESSURE, Profile, inputs_of
from scoring.models.common.scores import main_reasons, pack_reasons

# The readings that it takes, so that a newer one moves the index date.
MEASUREMENTS = ["systolic_bp", "smoking"]
# A reason is a difference from someone of this age, with a pressure of 120 and no risk factor.
_TYPICAL_AGE = 65 - 1e-6
# Risks of 2.5%, 5%, 10% and 20% in ten years, as a rate for one year.
_YEARLY_CUT_POINTS = (0.0025, 0.005, 0.01, 0.02)

_ON_RECORD = pl.lit("on record")
# For each term: the reason's input, its words, and the patient's value.
_REASONS = {
    "age": ("age", "Age", pl.format("{} years", pl.col("age").floor().cast(pl.Int32))),
    "systolic_bp": (
        "systolic_bp",
        READINGS["systolic_bp"].words,
        pl.format("{} mmHg", pl.col("pressure").round().cast(pl.Int32)),
    ),
    "smoking": ("smoking", READINGS["smoking"].words, pl.lit("current smoker")),
    "cvd": ("condition cvd", "Heart or artery disease", _ON_RECORD),
    "af": ("condition atrial_fibrillation", CONDITIONS["atrial_fibrillation"], _ON_RECORD),
    "diabetes": ("condition diabetes", CONDITIONS["diabetes"], _ON_RECORD),
    "treated": (
        "treated hypertension",
        "Treated hypertension",
        pl.when("treatment_assumed")
        .then(pl.lit("assumed from the diagnosis"))
        .otherwise(_ON_RECORD),
    ),
}
_ASSUMPTIONS = {
    "pressure_assumed": f"a systolic pressure of {ASSUMED_PRESSURE}",
    "smoking_assumed": "no smoking",
    "treatment_assumed": "that the hypertension is treated",
}


def starter_cut_points(years: int) -> tuple[float, ...]:
    return tuple(round(1 - (1 - rate) ** years, 4) for rate in _YEARLY_CUT_POINTS)


def starter_scores(
    profile: Profile, patients: pl.DataFrame, matrix: FeatureMatrix, years: int
) -> pl.DataFrame:
    """Each `patient_id` with its `probability`, `flags` and `reasons`."""
    inputs = inputs_of(patients, matrix)
    assumed = (pl.when(name).then(pl.lit(words)) for name, words in _ASSUMPTIONS.items())
    listed = pl.concat_str(assumed, separator=", ", ignore_nulls=True).replace("", None)
    scored = inputs.select(
        "patient_id", probability=profile.risk(years), flags="not on record, so assumed: " + listed
    )
    return scored.join(_reasons(profile, inputs), on="patient_id")


def _reasons(profile: Profile, inputs: pl.DataFrame) -> pl.DataFrame:
    terms = profile.terms()
    typical = inputs.with_columns(age=_TYPICAL_AGE).select(terms["age"]).to_series()
    terms["age"] -= pl.lit(typical)
    # A pressure that nobody measured is no reason.
    terms["systolic_bp"] *= ~pl.col("pressure_assumed")
    contributions = inputs.select(**terms).to_numpy()
    rows, columns = main_reasons(contributions)
    names, words, values = zip(*(_REASONS[name] for name in terms), strict=True)
    reasons = inputs[rows].select(
        "patient_id",
        input=pl.Series(names).gather(columns),
        words=pl.Series(words).gather(columns),
        value=pl.concat_list(values).list.get(pl.lit(columns)),
        contribution=contributions[rows, columns],
    )
    return pack_reasons(reasons, "patient_id")
