"""Atrial fibrillation with a high CHA2DS2-VASc score, and no anticoagulant."""

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.ages import age_on
from scoring.patient.drugs import classes_in, prescriptions
from scoring.patient.gaps import rules

_FIBRILLATION = "atrial_fibrillation"
# The score's items, each with the conditions that earn its points.
_ITEMS = (
    (1, ["heart_failure"]),
    (1, ["hypertension"]),
    (1, ["diabetes"]),
    (1, ["vascular_disease"]),
    (2, ["cerebrovascular", "tia"]),
)
# Female sex adds a point to the score, and one to the limit.
_HIGH_WITHOUT_SEX = 2
# A fill is taken to last this long: a supply of 90 days, and as long again to renew it.
_FILL_LASTS = "180d"
# A patient's drugs are known for this long after the last that is on record.
_KNOWN_FOR = "1y"

_START, _END, _READABLE = pl.col("start_date"), pl.col("end_date"), pl.col("readable")


def anticoagulation_gaps(
    records: Records, conditions: pl.DataFrame, contacts: pl.DataFrame
) -> pl.DataFrame:
    """`conditions` are those of `conditions_of`, and `contacts` has each `last_contact`."""
    at_risk = (
        conditions.filter("diagnosed", condition=_FIBRILLATION)
        .join(contacts, on="patient_id")
        .join(records["patients"], on="patient_id")
        .join(_points(conditions), on="patient_id")
        .with_columns(points=pl.col("points") + _points_for_age())
        .filter(pl.col("points") >= _HIGH_WITHOUT_SEX)
        .select("patient_id", "condition", "last_contact", "sex", "points")
    )
    if at_risk.is_empty():
        return rules.GAPS.to_frame()
    untreated = at_risk.join(_untreated(records, at_risk), on="patient_id")
    score = pl.col("points") + pl.col("sex").eq_missing("female")
    wording = "Atrial fibrillation with a CHA2DS2-VASc score of {}, and no current anticoagulant."
    return rules.NO_ANTICOAGULANT.rows(
        untreated,
        evidence=pl.format(wording, score),
        guideline=pl.lit(rules.FIBRILLATION_GUIDELINE),
    )


def _points(conditions: pl.DataFrame) -> pl.DataFrame:
    earned = (points * pl.col("condition").is_in(names).any() for points, names in _ITEMS)
    return conditions.group_by("patient_id").agg(points=pl.sum_horizontal(earned))


def _points_for_age() -> pl.Expr:
    age = age_on("last_contact")
    return pl.sum_horizontal(age >= 65, age >= 75)


def _untreated(records: Records, patients: pl.DataFrame) -> pl.DataFrame:
    """Those whose drugs are known and hold no anticoagulant, with the days of their gap."""
    theirs = {
        name: records[name].join(patients, on="patient_id", how="semi")
        for name in ("claims", "medications")
    }
    is_fill = pl.col("source") == "claims"
    is_anticoagulant = pl.col("drug_class").is_in(classes_in("anticoagulant"))
    last_record = pl.max_horizontal(pl.col("last_contact").first(), _START.max())
    # An entry with no end still stood at the last record.
    taken_until = pl.when(is_fill).then(_START).otherwise(_END.clip(upper_bound=last_record))
    known_until = taken_until.fill_null(last_record).dt.offset_by(_KNOWN_FOR)
    still_taken = pl.when(is_fill).then(_START.dt.offset_by(_FILL_LASTS) >= last_record)
    return (
        prescriptions(theirs, records.get("drug_map"))
        .join(patients, on="patient_id")
        .group_by("patient_id")
        .agg(
            treated=(is_anticoagulant & still_taken.otherwise(_END.is_null())).any(),
            # A drug that we cannot read might be one.
            in_doubt=(~_READABLE & (known_until >= last_record)).any(),
            opens_on=_END.filter(is_anticoagulant).max(),
            closes_on=known_until.filter(_READABLE).max(),
            evidence_date=last_record,
        )
        .filter(~pl.col("treated"), ~pl.col("in_doubt"), pl.col("closes_on").is_not_null())
    )
