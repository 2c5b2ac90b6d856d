"""The kinds of care gap. docs/patient-record.md gives each rule with its guideline."""

from dataclasses import dataclass

import polars as pl

# A gap closes once its evidence is this old.
RECENT = "2y"

GAPS = pl.Schema(
    {
        "patient_id": pl.String,
        "gap": pl.String,
        "condition": pl.String,
        "evidence": pl.String,
        "evidence_date": pl.Date,
        "note_id": pl.String,
        "guideline": pl.String,
        # Its place in reporting.outreach. Null where another gap calls for the same, and sooner.
        "priority": pl.Int16,
        # A run stores the days between which it is open, so nothing is redone as the clock moves.
        "opens_on": pl.Date,
        "closes_on": pl.Date,
    }
)


@dataclass(frozen=True)
class Gap:
    name: str
    # 1 is the most urgent. 4 and 5 are those of a very high and a high risk.
    priority: int

    def rows(self, found: pl.DataFrame, **columns: pl.Expr) -> pl.DataFrame:
        """GAPS, from the columns that `found` has and those that are given."""
        defaults = {
            "gap": pl.lit(self.name),
            "priority": pl.lit(self.priority),
            "closes_on": pl.col("evidence_date").dt.offset_by(RECENT),
            **{name: pl.lit(None) for name in ("note_id", "guideline", "opens_on")},
        }
        absent = {name: value for name, value in defaults.items() if name not in found}
        return found.with_columns(**(absent | columns)).select(GAPS.names()).cast(GAPS)


EXTREME_READING = Gap("extreme reading, no diagnosis", 1)
NO_ANTICOAGULANT = Gap("no anticoagulant", 2)
UNCONTROLLED = Gap("uncontrolled", 3)
# With an extreme reading.
SEVERELY_UNCONTROLLED = Gap(UNCONTROLLED.name, 2)
IN_RANGE = Gap("in range, no diagnosis", 3)
NEVER_CODED = Gap("in notes, never coded", 6)

HYPERTENSION_GUIDELINE = "2017 ACC/AHA guideline for high blood pressure in adults"
DIABETES_GUIDELINE = "ADA Standards of Care in Diabetes"
FIBRILLATION_GUIDELINE = "2023 ACC/AHA/ACCP/HRS guideline for atrial fibrillation"
