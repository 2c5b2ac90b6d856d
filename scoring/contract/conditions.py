"""The conditions that a patient's record can show, and the rule for who has one.

scoring/patient/conditions applies the rule, and docs/patient-record.md explains it.
"""

from dataclasses import dataclass, replace
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets, code_set

Evidence = Literal[
    "exam_flag",
    "problem_list",
    "inpatient_code",
    "repeated_codes",
    "specific_drug",
    "code",
    "suspected_entry",
    "repeated_drugs",
    "note",
]


class ConditionRule(BaseModel, frozen=True, extra="forbid"):
    """The setting `condition_rule`. Evidence that is in neither list is ignored."""

    established_by: tuple[Evidence, ...] = (
        "exam_flag",
        "problem_list",
        "inpatient_code",
        "repeated_codes",
        "specific_drug",
    )
    suspected_by: tuple[Evidence, ...] = ("code", "suspected_entry", "repeated_drugs", "note")
    # Codes are repeated once they are on so many days.
    code_days: int = Field(default=2, ge=2, le=100)
    # A lone code lapses at a contact so many days later.
    lapse_days: int = Field(default=365, ge=1, le=36_500)
    # For a site whose `conditions` holds each visit's diagnoses: a row that has a setting is then
    # read as a code on a claim would be, and not as an entry on the problem list.
    encounter_diagnoses: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.established_by:
            raise ValueError("name some evidence in established_by")
        return self


@dataclass(frozen=True)
class Condition:
    # As in the `condition` column of the views, and in the setting `code_sets`.
    name: str
    # Within a sentence.
    words: str
    codes: CodeSet
    # The group of drugs that treat it, if a prescription is a sign of it.
    drugs: str | None = None
    # Whether such drugs, given again, make it suspected.
    suspected_on_drugs: bool = False
    # An event, such as a stroke, may be coded once and never again. So its lone code never lapses.
    is_event: bool = False
    # A state, such as palliative care, ends: only recent or active evidence shows it.
    is_state: bool = False


_SETS = CodeSets()
_STROKE_HISTORY = code_set("V12.54", "Z86.73")

CEREBROVASCULAR = Condition(
    "cerebrovascular", "cerebrovascular disease", _SETS.cerebrovascular, is_event=True
)
TIA = Condition("tia", "TIA", _SETS.past_stroke, is_event=True)
_BUILT_IN = (
    Condition(
        "hypertension",
        "hypertension",
        _SETS.hypertension,
        drugs="antihypertensive",
        suspected_on_drugs=True,
    ),
    Condition("diabetes", "diabetes", _SETS.diabetes, drugs="glucose_lowering"),
    Condition("dyslipidemia", "dyslipidemia", _SETS.dyslipidemia),
    Condition("ckd", "chronic kidney disease", _SETS.ckd),
    Condition("obesity", "obesity", _SETS.obesity),
    Condition("sleep_apnea", "sleep apnea", _SETS.sleep_apnea),
    Condition("atrial_fibrillation", "atrial fibrillation", code_set("427.3", "I48")),
    Condition(
        "heart_failure",
        "heart failure",
        code_set(
            "398.91 402.01 402.11 402.91 404.01 404.03 404.11 404.13 404.91 404.93 428",
            "I09.81 I11.0 I13.0 I13.2 I50",
        ),
    ),
    # As CHA2DS2-VASc means it: an infarction, or disease of the heart's or limbs' arteries.
    Condition(
        "vascular_disease",
        "coronary or peripheral artery disease",
        code_set(
            "410 412 414.0 440.0 440.2 443.9 V45.81 V45.82",
            "I21 I22 I25.1 I25.2 I25.7 I70.0 I70.2 I73.9 Z95.1 Z95.5",
        ),
    ),
    CEREBROVASCULAR,
    TIA,
    Condition(
        "palliative_care",
        "hospice or palliative care",
        code_set("V66.7", "Z51.5"),
        is_event=True,
        is_state=True,
    ),
)
CONDITION_NAMES = tuple(condition.name for condition in _BUILT_IN if condition != TIA)


def built_in_conditions(code_sets: CodeSets) -> dict[str, Condition]:
    """By name, with any codes that the site has chosen."""
    chosen = code_sets.chosen()
    codes = {condition.name: chosen.get(condition.name, condition.codes) for condition in _BUILT_IN}
    # A stroke is included in case a site's two code sets do not nest.
    codes[CEREBROVASCULAR.name] |= code_sets.stroke | _STROKE_HISTORY
    codes[TIA.name] = code_sets.past_stroke - _STROKE_HISTORY
    return {one.name: replace(one, codes=codes[one.name]) for one in _BUILT_IN}


def condition_with(name: str, words: str, codes: CodeSet) -> Condition:
    """For any code set. Under a built-in condition's name, its drugs and notes count too."""
    for condition in _BUILT_IN:
        if condition.name == name:
            return replace(condition, codes=codes)
    return Condition(name, words, codes)
