"""What follows from a patient's readings: eGFR, and the answers that stay true."""

import polars as pl

from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.contract.vocabulary.observation_codes import FAMILY_HISTORY, FAMILY_HISTORY_SNOMED
from scoring.patient.ages import ADULT_YEARS, age_on
from scoring.patient.diagnoses import SNOMED, in_set

# Of a `system` and `code`.
IS_FAMILY_HISTORY = in_set(CodeSet(icd9cm=("V18.0",), icd10cm=("Z83.3",))) | (
    (pl.col("system") == SNOMED) & pl.col("code").is_in(FAMILY_HISTORY_SNOMED.split())
)


def egfr() -> pl.Expr:
    """By the CKD-EPI 2021 creatinine equation (Inker et al., NEJM 2021), which is for adults."""

    def by_sex(female: float, male: float) -> pl.Expr:
        return pl.col("sex").replace_strict(
            {"female": female, "male": male}, default=None, return_dtype=pl.Float64
        )

    age = age_on("visit_date")
    ratio = pl.col("creatinine_mg_dl") / by_sex(female=0.7, male=0.9)
    exponent = pl.when(ratio < 1).then(by_sex(female=-0.241, male=-0.302)).otherwise(-1.2)
    rate = 142 * ratio**exponent * 0.9938**age * by_sex(female=1.012, male=1.0)
    return pl.when(age >= ADULT_YEARS).then(rate.round(1))


def lasting_smoking() -> pl.Expr:
    """Someone who has smoked, and later says "never", is a former smoker."""
    smoking = pl.col("smoking")
    has_smoked = _so_far(smoking.is_in(["former", "current"]))
    return pl.when(has_smoked & (smoking == "never")).then(pl.lit("former")).otherwise(smoking)


def family_history(exams: pl.DataFrame, codes: pl.DataFrame) -> pl.Series:
    """At each exam: true from the first answer or code that says so, and until then as answered."""
    coded = codes.filter(IS_FAMILY_HISTORY).group_by("patient_id").agg(coded_on=pl.min("day"))
    answer = pl.col(FAMILY_HISTORY)
    known = _so_far(answer) | (pl.col("coded_on") <= pl.col("visit_date"))
    return (
        exams.select("patient_id", "visit_date", answer)
        .join(coded, on="patient_id", how="left", maintain_order="left")
        .select(pl.when(known).then(True).otherwise(answer))
        .to_series()
    )


def _so_far(holds: pl.Expr) -> pl.Expr:
    """Whether it has held at this exam or an earlier one. The exams are in order of patient."""
    patient = pl.col("patient_id")
    return pl.when(holds).then(patient).forward_fill() == patient
