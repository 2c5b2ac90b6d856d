"""Care gaps: what a patient's record calls for and does not show. They need no trained model.

rules              the kinds of gap, and how urgent each is
readings           pressures, HbA1c and glucose that are too high
anticoagulation    atrial fibrillation with no anticoagulant
"""

from collections.abc import Mapping

import polars as pl

from scoring.contract.conditions import Condition
from scoring.contract.frames import Records
from scoring.patient.gaps import rules
from scoring.patient.gaps.anticoagulation import anticoagulation_gaps
from scoring.patient.gaps.readings import reading_gaps
from scoring.patient.measurements import readings_of

# What a note states of these should be coded as well.
_TO_BE_CODED = ["hypertension", "diabetes", "dyslipidemia", "ckd", "obesity", "sleep_apnea"]


def gaps_of(
    records: Records,
    conditions: pl.DataFrame,
    contacts: pl.DataFrame,
    definitions: Mapping[str, Condition],
) -> pl.DataFrame:
    """`rules.GAPS`, from the rows of `conditions_of` and of `last_contacts`."""
    known = conditions.filter(pl.col("diagnosed") | (pl.col("status") == "established"))
    return pl.concat(
        [
            reading_gaps(readings_of(records).exams, known),
            anticoagulation_gaps(records, conditions, contacts),
            _never_coded(records["statements"], conditions, definitions),
        ]
    )


def _never_coded(
    statements: pl.DataFrame, conditions: pl.DataFrame, definitions: Mapping[str, Condition]
) -> pl.DataFrame:
    uncoded = conditions.filter("in_notes", ~pl.col("diagnosed"))
    latest = (
        statements.filter(pl.col("factor").is_in(_TO_BE_CODED))
        .select("patient_id", "note_id", condition="factor", evidence_date="note_date")
        .join(uncoded, on=["patient_id", "condition"], how="semi")
        .sort("evidence_date", "note_id")
        .unique(["patient_id", "condition"], keep="last")
    )
    words = {name: definitions[name].words for name in _TO_BE_CODED}
    named = pl.col("condition").replace_strict(words, return_dtype=pl.String)
    wording = "The note of {} states {}, which was never coded."
    return rules.NEVER_CODED.rows(latest, evidence=pl.format(wording, "evidence_date", named))
