"""The conditions and drugs that were on a patient's record by the day of each exam."""

import polars as pl

from scoring.contract.conditions import Condition, built_in_conditions
from scoring.contract.frames import Records
from scoring.contract.vocabulary.code_sets import CodeSets, code_set
from scoring.models.exams.features import MIN_EXAMS
from scoring.patient.diagnoses import IS_DIAGNOSIS, diagnoses_in
from scoring.patient.drugs import prescriptions

_BUILT_IN = built_in_conditions(CodeSets())
# Each is a risk factor for one disease or both. The two diseases themselves are among the FINDINGS.
_CONDITIONS = (
    Condition("prediabetes", "prediabetes or high glucose", code_set("790.2", "R73")),
    Condition(
        "gestational_diabetes", "gestational diabetes", code_set("648.8 V12.21", "O24.4 Z86.32")
    ),
    Condition("raised_pressure", "a raised pressure reading", code_set("796.2", "R03.0")),
    Condition(
        "pregnancy_hypertension",
        "hypertension in a pregnancy",
        code_set("642.3 642.4 642.5 642.6", "O13 O14 O15"),
    ),
    Condition("fatty_liver", "fatty liver", code_set("571.8", "K75.81 K76.0")),
    Condition("polycystic_ovaries", "polycystic ovary syndrome", code_set("256.4", "E28.2")),
    Condition("gout", "gout", code_set("274", "M10 M1A")),
    Condition(
        "ischemic_heart_disease",
        "ischemic heart disease",
        code_set("410 411 412 413 414", "I20 I21 I22 I24 I25"),
    ),
    *(
        _BUILT_IN[name]
        for name in (
            *("dyslipidemia", "obesity", "sleep_apnea", "ckd"),
            *("atrial_fibrillation", "heart_failure", "cerebrovascular"),
        )
    ),
)
# By the name of the class in `patient.drugs`.
_DRUGS = {
    "statin": "a statin",
    "thiazide": "a thiazide diuretic",
    "beta_blocker": "a beta blocker",
    "ace_inhibitor": "an ACE inhibitor",
    "arb": "an angiotensin receptor blocker",
    "calcium_channel_blocker": "a calcium channel blocker",
    "metformin": "metformin",
}
# Each entry's column in the exams, and its words.
ENTRIES = {condition.name: condition.words for condition in _CONDITIONS}
ENTRIES |= {name: f"prescribed {words}" for name, words in _DRUGS.items()}


def with_record(exams: pl.DataFrame, records: Records) -> pl.DataFrame:
    """Add the ENTRIES, each true from the day of its first code or prescription."""
    diagnoses = diagnoses_in(records, {one.name: one.codes for one in _CONDITIONS})
    coded = diagnoses.filter(IS_DIAGNOSIS).select("patient_id", entry="set", day="day")
    drugs = prescriptions(records, records.get("drug_map"))
    drugs = drugs.select("patient_id", entry="drug_class", day="start_date")
    first_days = pl.concat([coded, drugs]).pivot(
        "entry", on_columns=list(ENTRIES), index="patient_id", aggregate_function="min"
    )
    by_then = pl.col(*ENTRIES) <= pl.col("date")
    return exams.join(first_days, on="patient_id", how="left", maintain_order="left").with_columns(
        by_then.fill_null(False)
    )


def learnable_entries(labelled: pl.DataFrame) -> list[str]:
    """Those that enough patients have, and enough have not."""
    patients = labelled.group_by("patient_id").agg(pl.col(*ENTRIES).any())
    most = patients.height - MIN_EXAMS
    return [name for name in ENTRIES if MIN_EXAMS <= patients[name].sum() <= most]
