"""From the evidence to a status: established, suspected, or neither."""

from collections.abc import Sequence
from typing import get_args

import polars as pl

from scoring.contract.conditions import Condition, ConditionRule, Evidence
from scoring.contract.frames import Records
from scoring.patient.conditions.evidence import DRUG, REFUTED, evidence_of

# The column that says whether each source shows the condition.
SOURCE_FLAGS = {
    "visits": "in_exams",
    "conditions": "in_problem_list",
    "claims": "in_claims",
    "drugs": "in_drugs",
    "notes": "in_notes",
}
# The evidence that is somebody's diagnosis. The rest is inferred, or is only a suspicion.
DIAGNOSED = ("exam_flag", "problem_list", "inpatient_code", "repeated_codes", "code")
_DRUG_KINDS = ("specific_drug", "repeated_drugs", DRUG)

_KEY = ["patient_id", "condition"]
_DAY, _KIND, _WHAT = pl.col("day"), pl.col("kind"), pl.col("what")
_COUNTS = pl.col("counts")
# No words of a note are among these, since an analyst may read them.
_WORDS = {
    "exam_flag": pl.format("flagged at the exam of {}", _DAY),
    "problem_list": pl.format("{} on the problem list since {}", _WHAT, _DAY),
    "inpatient_code": pl.format("inpatient code {} on {}", _WHAT, _DAY),
    "repeated_codes": pl.format("code {}, repeated by {}", _WHAT, _DAY),
    "specific_drug": pl.format("{} since {}", _WHAT, _DAY),
    "code": pl.format("code {} on {}", _WHAT, _DAY),
    "suspected_entry": pl.format("{} listed as suspected on {}", _WHAT, _DAY),
    "repeated_drugs": pl.format("repeated antihypertensives by {}: {}", _DAY, _WHAT),
    "note": pl.format("stated in note {} of {}", _WHAT, _DAY),
    DRUG: pl.format("{} prescribed on {}", _WHAT, _DAY),
}
IN_WORDS = pl.coalesce(pl.when(kind=kind).then(words) for kind, words in _WORDS.items())


def weighed_evidence(
    records: Records, conditions: Sequence[Condition], rule: ConditionRule
) -> pl.DataFrame:
    """The evidence, the strongest first, and whether each `establishes`, `counts` or `lapsed`."""
    strength = [*get_args(Evidence), DRUG, REFUTED]
    events = [condition.name for condition in conditions if condition.is_event]
    lasts = pl.col("condition").is_in(events)
    establishes = _KIND.is_in(rule.established_by)
    is_suspicion = _KIND.is_in(rule.suspected_by) & ~establishes

    # A clinician's later "refuted" settles a suspicion, though not the drugs that are taken.
    refuted_on = pl.col("last_day").filter(_KIND == REFUTED).max().over(_KEY)
    is_refuted = (refuted_on >= pl.col("last_day")).fill_null(False) & (_KIND != "repeated_drugs")
    is_alone = ((_KIND != REFUTED).sum() == 1).over(_KEY)
    waited_days = (pl.col("last_contact") - pl.col("last_day")).dt.total_days().fill_null(0)
    lapsed = is_suspicion & (_KIND == "code") & is_alone & ~lasts & (waited_days >= rule.lapse_days)
    return (
        evidence_of(records, conditions, rule)
        .with_columns(establishes=establishes, lapsed=lapsed, refuted=is_suspicion & is_refuted)
        .with_columns(counts=establishes | (is_suspicion & ~lapsed & ~pl.col("refuted")))
        .sort(~_COUNTS, ~establishes, _KIND.cast(pl.Enum(strength)))
    )


def conditions_of(
    records: Records, conditions: Sequence[Condition], rule: ConditionRule
) -> pl.DataFrame:
    """A row for each patient and condition that they have or are suspected of.

    It has `status`, `since`, `evidence` in words, whether anyone `diagnosed` it, and SOURCE_FLAGS.
    """
    return statuses(weighed_evidence(records, conditions, rule))


def statuses(evidence: pl.DataFrame) -> pl.DataFrame:
    """`conditions_of`, from the weighed evidence."""
    source = pl.when(_KIND.is_in(_DRUG_KINDS)).then(pl.lit("drugs")).otherwise("source")
    stronger = {
        "code": ("inpatient_code", "repeated_codes"),
        DRUG: ("specific_drug", "repeated_drugs"),
    }
    # Left out of the words where a stronger kind says the same.
    is_implied = pl.any_horizontal(
        (kind == _KIND) & _KIND.is_in(others).any().over(_KEY) for kind, others in stronger.items()
    )
    shown = (_COUNTS | (_KIND == DRUG)) & _COUNTS.any().over(_KEY)
    return (
        evidence.filter(shown)
        .with_columns(source=source, words=pl.when(~is_implied).then(IN_WORDS))
        .group_by(_KEY)
        .agg(
            *((pl.col("source") == name).any().alias(flag) for name, flag in SOURCE_FLAGS.items()),
            status=pl.col("establishes").any(),
            since=_DAY.filter(_COUNTS).min(),
            evidence=pl.col("words").str.join("; "),
            diagnosed=_KIND.is_in(DIAGNOSED).any(),
        )
        .with_columns(
            status=pl.when("status").then(pl.lit("established")).otherwise(pl.lit("suspected"))
        )
    )
