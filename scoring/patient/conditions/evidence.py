"""What each source shows of a condition, before any rule is applied."""

from collections.abc import Sequence

import polars as pl

from scoring.contract.conditions import Condition, ConditionRule
from scoring.contract.frames import Records
from scoring.patient.diagnoses import STANDS, diagnoses_in
from scoring.patient.drugs import DRUG_CLASSES, prescriptions
from scoring.patient.voids import cancel_voids, with_voids_cancelled

# One row for each patient, condition and kind of evidence.
EVIDENCE = pl.Schema(
    {
        "patient_id": pl.String,
        "condition": pl.String,
        # One of contract.conditions.Evidence, or one of the two below.
        "kind": pl.String,
        # The day from which it counts, and that of its latest record.
        "day": pl.Date,
        "last_day": pl.Date,
        # The first code, drug or note id, and the source that it is in.
        "what": pl.String,
        "source": pl.String,
    }
)
# A drug that is given for other things too, such as metformin. It decides nothing by itself.
DRUG = "drug"
REFUTED = "refuted"

# A hospital gives insulin and antihypertensives for a few days to many who need neither at home.
_SHORT_COURSE_DAYS = 14
# An entry on the medication list that runs this long stands for repeated prescriptions.
_LONG_COURSE_DAYS = 90
# A state has ended once the records have gone on for this long without it.
_STATE_DAYS = 365

# What the notes model calls the kinds of cardiovascular disease, and what we do.
_STATED_AS = {
    "tia": "tia",
    "stroke": "cerebrovascular",
    "fibrillation": "atrial_fibrillation",
    "heart failure": "heart_failure",
    "coronary": "vascular_disease",
}
# The lexicon of a version from 0.2.0 gives a TIA the value "stroke".
_TIA_WORDS = r"(?i)^tias?$|transient|mini|短暂"

_DAY, _KIND, _STATUS = pl.col("day"), pl.col("kind"), pl.col("status")
_KEY = ["patient_id", "condition"]


def evidence_of(
    records: Records, conditions: Sequence[Condition], rule: ConditionRule
) -> pl.DataFrame:
    """EVIDENCE, with the patient's `last_contact` on each row."""
    records = with_voids_cancelled(records)
    contacts = last_contacts(records)
    found = pl.concat(
        [
            EVIDENCE.to_frame(),
            *_diagnoses(records, conditions, rule, contacts),
            *_flags(records["visits"], conditions),
            *_drugs(records, conditions),
            *_statements(records, conditions),
        ]
    )
    return found.join(contacts, on="patient_id", how="left")


def last_contacts(records: Records) -> pl.DataFrame:
    """Each patient's `last_contact` at which a diagnosis could have been made. No fill is one."""
    is_fill = pl.col("setting").eq_missing("pharmacy") | (
        pl.col("drug_codes").is_not_null() & pl.col("diagnosis_codes").is_null()
    )
    dated = (
        (cancel_voids(records["claims"]).lazy().filter(STANDS, ~is_fill), "start_date"),
        (records["visits"].lazy(), "visit_date"),
        (records["observations"].lazy(), "observation_date"),
        (records["conditions"].lazy(), "condition_date"),
    )
    latest = (rows.group_by("patient_id").agg(last_contact=pl.max(day)) for rows, day in dated)
    return pl.concat(latest).group_by("patient_id").max().collect()


def _summed_up(rows: pl.DataFrame, kind: pl.Expr, nth_day: int = 1) -> pl.DataFrame:
    """EVIDENCE from single records. It counts from the nth of their days, if there are so many."""
    return (
        rows.with_columns(kind=kind)
        .sort("day", "what", "source")
        .unique([*_KEY, "kind", "day"], keep="first", maintain_order=True)
        .filter((pl.len() >= nth_day).over(*_KEY, "kind") if nth_day > 1 else True)
        .group_by(*_KEY, "kind")
        .agg(_DAY.get(nth_day - 1), pl.col("what", "source").first(), last_day=_DAY.last())
        .select(EVIDENCE.names())
    )


def _diagnoses(
    records: Records, conditions: Sequence[Condition], rule: ConditionRule, contacts: pl.DataFrame
) -> list[pl.DataFrame]:
    code_sets = {condition.name: condition.codes for condition in conditions}
    diagnoses = diagnoses_in(records, code_sets).rename({"shown": "what", "set": "condition"})
    is_code = pl.col("source") == "claims"
    if rule.encounter_diagnoses:
        is_code |= pl.col("setting").is_not_null()
    kind = (
        pl.when(_STATUS == "refuted")
        .then(pl.lit(REFUTED))
        .when(_STATUS == "suspected")
        .then(pl.lit("suspected_entry"))
        .when(is_code)
        .then(pl.lit("code"))
        .otherwise(pl.lit("problem_list"))
    )
    rows = diagnoses.with_columns(kind=kind)
    if states := [condition.name for condition in conditions if condition.is_state]:
        is_state = pl.col("condition").is_in(states)
        rows = pl.concat([rows.remove(is_state), _still_current(rows.filter(is_state), contacts)])
    codes = rows.filter(kind="code")
    return [
        _summed_up(rows, _KIND),
        _summed_up(codes.filter(setting="inpatient"), pl.lit("inpatient_code")),
        _summed_up(codes, pl.lit("repeated_codes"), rule.code_days),
    ]


def _still_current(diagnoses: pl.DataFrame, contacts: pl.DataFrame) -> pl.DataFrame:
    is_recent = (pl.col("last_contact") - _DAY).dt.total_days().fill_null(0) < _STATE_DAYS
    return (
        diagnoses.join(contacts, on="patient_id", how="left")
        .filter(~_STATUS.is_in(["resolved", "history"]), is_recent | (_KIND == "problem_list"))
        .drop("last_contact")
    )


def _flags(visits: pl.DataFrame, conditions: Sequence[Condition]) -> list[pl.DataFrame]:
    """A later false flag does not undo a true one."""
    flagged = (
        visits.select("patient_id", day="visit_date", flag=condition.name)
        .filter("flag")
        .with_columns(
            condition=pl.lit(condition.name), what=pl.lit(None, pl.String), source=pl.lit("visits")
        )
        for condition in conditions
        if visits.schema.get(condition.name) == pl.Boolean
    )
    return [_summed_up(rows, pl.lit("exam_flag")) for rows in flagged]


def _drugs(records: Records, conditions: Sequence[Condition]) -> list[pl.DataFrame]:
    classes = [
        {
            "drug_class": entry.name,
            "what": entry.words,
            "condition": condition.name,
            "specific": entry.specific_to == condition.name,
            "suggestive": condition.suspected_on_drugs,
        }
        for condition in conditions
        for entry in DRUG_CLASSES.values()
        if entry.group == condition.drugs
    ]
    if not classes:
        return []
    course_days = (pl.col("end_date") - _DAY).dt.total_days()
    drugs = (
        prescriptions(_taken_at_home(records), records.get("drug_map"))
        .rename({"start_date": "day"})
        .join(pl.DataFrame(classes), on="drug_class")
        .filter((course_days >= _SHORT_COURSE_DAYS).fill_null(True))
    )
    # A second day, a second class or a long course each make a prescription a repeated one.
    is_further = ~pl.struct(_KEY).is_first_distinct()
    repeated = (
        drugs.filter("suggestive")
        .sort("day", "drug_class", "end_date", "source", nulls_last=True)
        .filter(
            (is_further & pl.struct(*_KEY, "day", "drug_class").is_first_distinct())
            | (course_days >= _LONG_COURSE_DAYS)
        )
    )
    kind = pl.when("specific").then(pl.lit("specific_drug")).otherwise(pl.lit(DRUG))
    return [_summed_up(drugs, kind), _summed_up(repeated, pl.lit("repeated_drugs"))]


def _taken_at_home(records: Records) -> Records:
    """Without the drugs of a stay or an emergency visit, unless the order is a long one."""
    setting = pl.col("setting")
    goes_on = (pl.col("end_date") - pl.col("start_date")).dt.total_days() >= _LONG_COURSE_DAYS
    in_hospital = setting.is_in(["inpatient", "emergency"]) & ~goes_on.fill_null(False)
    return {
        **records,
        "claims": records["claims"].remove(setting="inpatient"),
        "medications": records["medications"].remove(in_hospital),
    }


def _statements(records: Records, conditions: Sequence[Condition]) -> list[pl.DataFrame]:
    """There are none until a run has read the notes. A later denial undoes no statement."""
    if "statements" not in records:
        return []
    value = pl.col("value")
    condition = (
        pl.when(pl.col("factor") != "cvd")
        .then("factor")
        .when(value == "stroke", pl.col("text").str.contains(_TIA_WORDS))
        .then(pl.lit("tia"))
        .otherwise(value.replace_strict(_STATED_AS, default=None))
    )
    stated = records["statements"].select(
        "patient_id", condition=condition, day="note_date", what="note_id", source=pl.lit("notes")
    )
    wanted = stated.filter(pl.col("condition").is_in([one.name for one in conditions]))
    return [_summed_up(wanted, pl.lit("note"))]
