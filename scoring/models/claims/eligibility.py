"""Whether each patient can be scored for an outcome, and what to flag."""

import polars as pl
from polars.expr.whenthen import Then

from scoring.models.claims.features.definitions import CLAIMS_IN_A_YEAR, Reading
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.models.claims.starter.equation import OUT_OF_SCOPE
from scoring.models.claims.state import Learned
from scoring.models.common.scores import DECEASED
from scoring.patient.ages import age_on, age_reason
from scoring.patient.diagnoses import UNKNOWN_SYSTEM

_READ_BY_THE_STARTER = ["icd", "snomed", "atc", "ndc", "rxnorm"]


def dated(patients: pl.DataFrame, days: pl.DataFrame, coded: CodedLines) -> pl.DataFrame:
    """The patients with their `index_date` and `age`, and the `families` of their codes."""
    last_days = days.group_by("patient_id").agg(index_date=pl.col("day").max())
    is_unknown = (pl.col("kind") == "diagnosis") & (pl.col("system") == UNKNOWN_SYSTEM)
    systems = (
        coded.by_patient("family", is_unknown.alias("is_unknown"))
        .group_by("patient_id")
        .agg(
            families=pl.col("family").drop_nulls().unique(),
            has_unknown_system=pl.col("is_unknown").any(),
        )
    )
    return (
        patients.join(last_days, on="patient_id", how="left")
        .join(systems, on="patient_id", how="left")
        .with_columns(age=age_on("index_date"), subject_id="patient_id")
    )


def reason_for_no_score(whole_record: bool, of_the_model: pl.Expr) -> pl.Expr:
    """From the columns of `dated`, and the reason why the patient's own record has `barred` it."""
    nothing = "no diagnoses, drugs or readings" if whole_record else "no claims"
    return (
        DECEASED.when(pl.col("barred").is_not_null())
        .then("barred")
        .when(pl.col("index_date").is_null())
        .then(pl.lit(nothing))
        .otherwise(of_the_model)
    )


def not_learned(learned: Learned) -> pl.Expr:
    """Why the site's own training can say nothing of a patient, or null."""
    return _unreadable(learned.families).otherwise(age_reason(learned.ages))


def not_for_the_starter() -> pl.Expr:
    return _unreadable(_READ_BY_THE_STARTER).otherwise(OUT_OF_SCOPE)


def _unreadable(known_families: list[str]) -> Then:
    """Such codes could name an earlier stroke. A patient with no codes at all is scored."""
    families = pl.col("families")
    has_known = families.list.eval(pl.element().is_in(known_families)).list.any()
    reason = pl.lit("all codes are in systems that the model has not learned")
    return pl.when(families.list.len() > 0, ~has_known).then(reason)


def own_flags(learned: Learned, matrix: FeatureMatrix) -> pl.Expr:
    """For the patients of the matrix, from the columns of `dated`."""
    conditions = {
        "has diagnosis codes of no known system": pl.col("has_unknown_system"),
        "more claims than nearly every training patient": pl.lit(
            matrix.column(CLAIMS_IN_A_YEAR) > learned.most_claims_a_year
        ),
    }
    ignored = {
        reading.words: pl.lit(matrix.column(Reading(name)) > 0)
        for name, reading in READINGS.items()
        if name not in learned.ranges
    }
    unused = "measured, and not used by this version: " + _listed(ignored, ", ")
    return joined(_listed(conditions, "; "), unused)


def joined(*flags: pl.Expr | str) -> pl.Expr:
    return pl.concat_str(flags, separator="; ", ignore_nulls=True).replace("", None)


def _listed(conditions: dict[str, pl.Expr], separator: str) -> pl.Expr:
    raised = [pl.when(condition).then(pl.lit(words)) for words, condition in conditions.items()]
    words = pl.concat_str(pl.lit(None, pl.String), *raised, separator=separator, ignore_nulls=True)
    return words.replace("", None)
