"""From readings to exams with their gaps filled in. Training and scoring share this."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import MEASUREMENTS, diagnostic_limits
from scoring.contract.sources import VISITS
from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY
from scoring.models.exams import DISEASES
from scoring.patient.ages import age_on
from scoring.patient.measurements import readings_of

MEASURES = {column.name: column.plausible for column in VISITS.columns if column.plausible}
HABITS = {column.name: column.choices for column in VISITS.columns if column.choices}
ATTRIBUTES = ("age", "male", *MEASURES, *HABITS, FAMILY_HISTORY)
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
    return filled_exams(readings_of(records).exams, records["patients"])


def filled_exams(readings: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    """One row per patient and exam, sorted so, with the ATTRIBUTES and the diagnosis flags.

    `fresh` has a bit for each of the MEASURES that was taken at the exam, and not carried to it.
    """
    day = pl.col("date")
    from_size = pl.col("weight_kg") / (_carried("height_cm") / 100) ** 2
    return (
        readings.rename({"visit_date": "date"})
        .with_columns(
            pl.col(name).replace_strict(choices, range(len(choices)), return_dtype=pl.Float64)
            for name, choices in HABITS.items()
        )
        .join(
            patients.select("patient_id", "birth_date", "sex"),
            on="patient_id",
            maintain_order="left",
        )
        .with_columns(moment=_moment(day), fresh_from=_moment(day.dt.offset_by(f"-{CARRIED_FOR}")))
        .with_columns(bmi=pl.col("bmi").fill_null(_plausible(from_size, "bmi")))
        .with_columns(
            fresh=pl.sum_horizontal(
                pl.col(n).is_not_null() * pl.lit(_bit(n), pl.Int64) for n in MEASURES
            )
        )
        .with_columns(_carried(name) for name in (*MEASURES, *HABITS))
        .with_columns(
            pl.col(FAMILY_HISTORY).fill_null(False).cast(pl.Float64),
            age=age_on("date"),
            male=pl.col("sex").replace_strict({"male": 1.0, "female": 0.0}, default=None),
        )
        .select("patient_id", "date", *ATTRIBUTES, *DISEASES, "fresh")
    )


def _bit(name: str) -> int:
    return 1 << list(MEASURES).index(name)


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


def learnable(labelled: pl.DataFrame, fewest: int = MIN_EXAMS) -> list[str]:
    """The attributes that enough labelled exams have, and that vary among them."""
    needed = max(fewest, MIN_SHARE * labelled.height)
    having = labelled.select(ATTRIBUTES).count().row(0, named=True)
    # No record of a family history is read as having none, so it is never missing.
    having[FAMILY_HISTORY] = needed if labelled[FAMILY_HISTORY].sum() >= fewest else 0
    return [
        name
        for name in ATTRIBUTES
        if having[name] >= needed and labelled[name].drop_nulls().n_unique() > 1
    ]


def masked(exams: pl.DataFrame, attributes: list[str]) -> pl.DataFrame:
    """The exams with something new among these attributes, and with every other one masked.

    Were nothing new at an exam, the values carried to it would make an old risk look fresh. An exam
    is `usable` for a score if it has enough of the attributes.
    """
    telling = [one.name for one in MEASUREMENTS if one.makes_an_exam and one.name in attributes]
    known = (pl.col(name).is_not_null() for name in attributes if name in MEASURES)
    others = (pl.lit(None, pl.Float64).alias(name) for name in MEASURES if name not in attributes)
    return exams.filter(pl.col("fresh") & sum(map(_bit, telling)) > 0).with_columns(
        *others, usable=pl.sum_horizontal(pl.lit(0), *known) >= MIN_MEASURES
    )


def usable(exams: pl.DataFrame, attributes: list[str]) -> pl.DataFrame:
    return masked(exams, attributes).filter("usable")
