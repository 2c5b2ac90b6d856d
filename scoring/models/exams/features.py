"""From visits to exams: merged by day, cleaned, and filled in. Training and scoring share this."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import diagnostic_limits
from scoring.contract.sources import VISITS
from scoring.models.exams import DISEASES
from scoring.patient.ages import age_on

MEASURES = {column.name: column.plausible for column in VISITS.columns if column.plausible}
HABITS = {column.name: column.choices for column in VISITS.columns if column.choices}
ATTRIBUTES = ("age", "male", *MEASURES, *HABITS)
# The readings from which each disease is diagnosed.
LIMITS = diagnostic_limits()

# A value fills the gaps of later exams for this long: a blood test is not drawn at every visit.
CARRIED_FOR = "2y"
MIN_MEASURES = 2
# An attribute is learned if this share of the labelled exams, and this many, have it.
MIN_SHARE = 0.05
MIN_EXAMS = 50
# More days than lie between any two dates.
_DAYS_BETWEEN_PATIENTS = 2**32


def exams_of(records: Records) -> pl.DataFrame:
    """One row per patient and day, sorted so, with the ATTRIBUTES and the diagnosis flags."""
    day = pl.col("date")
    from_size = pl.col("weight_kg") / (_carried("height_cm") / 100) ** 2
    return (
        records["visits"]
        .with_columns(_plausible(pl.col(name), name) for name in MEASURES)
        .with_columns(
            pl.col(name).replace_strict(choices, range(len(choices)), return_dtype=pl.Float64)
            for name, choices in HABITS.items()
        )
        # Vital signs and the laboratory often file separate rows for one visit.
        .group_by("patient_id", date="visit_date")
        .agg(pl.col(*MEASURES).median(), pl.col(*HABITS, *DISEASES).max())
        .join(records["patients"], on="patient_id")
        .sort("patient_id", "date")
        .with_columns(moment=_moment(day), fresh_from=_moment(day.dt.offset_by(f"-{CARRIED_FOR}")))
        .with_columns(bmi=pl.col("bmi").fill_null(_plausible(from_size, "bmi")))
        .with_columns(_carried(name) for name in (*MEASURES, *HABITS))
        .with_columns(
            age=age_on("date"),
            male=pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=None),
        )
        .select("patient_id", "date", *ATTRIBUTES, *DISEASES)
    )


def count_impossible(visits: pl.DataFrame) -> dict[str, int]:
    lost = visits.select(
        pl.col(name).count() - _plausible(pl.col(name), name).count() for name in MEASURES
    )
    return {
        f"impossible {name} values, read as missing": n
        for name, n in lost.row(0, named=True).items()
    }


def _plausible(value: pl.Expr, name: str) -> pl.Expr:
    return pl.when(value.is_between(*MEASURES[name])).then(value)


def _carried(name: str) -> pl.Expr:
    """The last observation carried forward, for at most CARRIED_FOR."""
    measured = pl.when(pl.col(name).is_not_null()).then("moment").forward_fill()
    return pl.when(measured >= pl.col("fresh_from")).then(pl.col(name).forward_fill())


def _moment(day: pl.Expr) -> pl.Expr:
    """Days on a line where each patient comes long after the one before.

    So one forward fill serves all patients, and no value is carried from one to the next.
    """
    return pl.col("patient_id").rle_id().cast(pl.Int64) * _DAYS_BETWEEN_PATIENTS + day.cast(
        pl.Int64
    )


def learnable(labelled: pl.DataFrame) -> list[str]:
    """The attributes that enough labelled exams have, and that vary among them."""
    needed = max(MIN_EXAMS, MIN_SHARE * labelled.height)
    return [
        name
        for name in ATTRIBUTES
        if labelled[name].count() >= needed and labelled[name].drop_nulls().n_unique() > 1
    ]


def usable(exams: pl.DataFrame, attributes: list[str]) -> pl.DataFrame:
    """The exams with enough of these attributes, and with every other one masked."""
    known = (pl.col(name).is_not_null() for name in attributes if name in MEASURES)
    masked = (pl.lit(None, pl.Float64).alias(n) for n in MEASURES if n not in attributes)
    return exams.filter(pl.sum_horizontal(pl.lit(0), *known) >= MIN_MEASURES).with_columns(masked)
