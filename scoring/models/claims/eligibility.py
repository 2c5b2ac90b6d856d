"""What each patient's claims say of whether they can be scored, and of what to flag."""

import polars as pl

from scoring.contract.code_sets import CodeSets
from scoring.models.claims.cohort.strokes import first_cerebrovascular
from scoring.models.claims.facts import CONDITIONS
from scoring.models.claims.features.definitions import PAST_STROKE
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.state import State
from scoring.models.common.scores import DECEASED
from scoring.patient.ages import age_on, age_reason
from scoring.patient.diagnoses import UNKNOWN_SYSTEM, in_set

_IS_DIAGNOSIS = pl.col("kind") == "diagnosis"


def assessed(
    patients: pl.DataFrame, coded: CodedLines, state: State, code_sets: CodeSets
) -> pl.DataFrame:
    """The patients with their dates, their traits, their `age`, and any `reason` for no score."""
    reason = (
        DECEASED.when(pl.col("index_date").is_null())
        .then(pl.lit("no claims"))
        .when(pl.col("excluding_code").is_not_null())
        .then(pl.format("earlier cerebrovascular disease ({})", "excluding_code"))
        # This is null for a patient with no codes at all, who is scored.
        .when(~pl.col("has_learned_system"))
        .then(pl.lit("all codes are in systems that the model has not learned"))
        .otherwise(age_reason(state.ages))
    )
    return (
        patients.join(_last_dates(coded.lines), on="patient_id", how="left")
        .join(_excluding_codes(coded, code_sets), on="patient_id", how="left")
        .join(_traits(coded, state.families, code_sets), on="patient_id", how="left")
        .with_columns(age=age_on("index_date"))
        .with_columns(reason=reason)
    )


def flags(state: State) -> pl.Expr:
    """From the columns that `assessed` gives, and `claims_in_a_year`."""
    conditions = {
        "history of stroke or TIA": pl.col("has_past_stroke"),
        "has diagnosis codes of no known system": pl.col("has_unknown_system"),
        "more claims than nearly every training patient": (
            pl.col("claims_in_a_year") > state.most_claims_a_year
        ),
    }
    raised = (pl.when(condition).then(pl.lit(words)) for words, condition in conditions.items())
    return pl.concat_str(raised, separator="; ", ignore_nulls=True).replace("", None)


def _last_dates(lines: pl.DataFrame) -> pl.DataFrame:
    ended = pl.col("ended")
    visited = pl.when(pl.col("setting") != "pharmacy").then(ended)
    return lines.group_by("patient_id").agg(index_date=ended.max(), last_visit=visited.max())


def _excluding_codes(coded: CodedLines, code_sets: CodeSets) -> pl.DataFrame:
    excludes = in_set(code_sets.cerebrovascular) | in_set(code_sets.stroke)
    diagnoses = coded.by_patient("system", "code", where=_IS_DIAGNOSIS & excludes)
    return first_cerebrovascular(diagnoses, code_sets).select("patient_id", excluding_code="code")


def _traits(coded: CodedLines, learned_families: list[str], code_sets: CodeSets) -> pl.DataFrame:
    """For each patient with a code, a column for each trait: whether any of their codes has it."""
    traits = {
        "has_learned_system": pl.col("family").is_in(learned_families),
        "has_past_stroke": pl.col("concept_kind") == PAST_STROKE.kind,
        "has_unknown_system": _IS_DIAGNOSIS & (pl.col("system") == UNKNOWN_SYSTEM),
    }
    for condition in CONDITIONS:
        traits[condition] = _IS_DIAGNOSIS & in_set(getattr(code_sets, condition))
    codes = coded.by_patient(*(trait.alias(name) for name, trait in traits.items()))
    return codes.group_by("patient_id").agg(pl.col(*traits).any())
