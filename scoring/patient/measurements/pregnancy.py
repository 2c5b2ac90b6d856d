"""When a patient was pregnant. Pressure, glucose, lipids and weight then have other meanings.

Some records date a pregnancy: a delivery, an early loss, a gestational age, or care after a birth.
Any other code of pregnancy could be from any of its months, so it stands for a longer period,
unless it lies in one that is dated. A series of such codes narrows that period, since they must
all fit into one pregnancy.
"""

import polars as pl

from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.contract.vocabulary.observation_codes import (
    GESTATIONAL_AGE,
    PREGNANCY_SNOMED,
    PREGNANT,
)
from scoring.patient.diagnoses import ICD10, SNOMED, in_set
from scoring.patient.measurements.episodes import days, lies_within

TERM_DAYS = 280
# The puerperium, in which the body returns to its usual state.
RECOVERY_DAYS = 42
# A loss before so many days is an early one.
_EARLY_DAYS = 140
_LATEST_WEEK = 44
_FIRST_TRIMESTER_DAYS = 98
# Prenatal visits come at least this often, so a longer gap may lie between two pregnancies.
_LONGEST_GAP_DAYS = 84


def _coded(icd9cm: str, icd10cm: str, snomed: str) -> pl.Expr:
    codes = CodeSet(icd9cm=tuple(icd9cm.split()), icd10cm=tuple(icd10cm.split()))
    return in_set(codes) | ((pl.col("system") == SNOMED) & pl.col("code").is_in(snomed.split()))


_DELIVERY = _coded("650 V27", "O80 O81 O82 O83 O84 Z37", "48782003 11466000 177184002 289256000")
_EARLY_LOSS = _coded(
    "630 631 632 633 634 635 636 637",
    "O00 O01 O02 O03 O04 O05 O06 Z33.2",
    "17369002 19169002 34801009 35999006",
)
_AFTER_BIRTH = _coded("V24 670 675 676", "Z39 O85 O86 O87 O89 O90", "86569001")
# Under eight weeks, or care in the first trimester.
_FIRST_TRIMESTER = (pl.col("system") == ICD10) & pl.col("code").is_in(
    ["Z3A01", "Z3401", "Z3481", "Z3491"]
)
# O94 and 677 are left out: they are late effects, which may be coded for years.
_ANY = _coded(
    "63 64 65 66 670 671 672 673 674 675 676 678 679 V22 V23 V28 V72.42",
    "O0 O1 O2 O3 O4 O6 O7 O8 O90 O98 O99 O9A Z32.01 Z33.1 Z33.3 Z34 Z35 Z36 Z3A",
    f"{PREGNANCY_SNOMED} 198992004 15938005 169826009",
)
# Of a `system` and `code`.
IS_SIGN = _DELIVERY | _EARLY_LOSS | _AFTER_BIRTH | _ANY
_DAY, _WEEKS = pl.col("day"), pl.col("weeks")


def pregnancies(codes: pl.DataFrame, results: pl.DataFrame, patients: pl.DataFrame) -> pl.DataFrame:
    """`patient_id`, and the `first` and `last` day of each pregnancy and the recovery from it."""
    signs = _signs(codes, results).join(patients.remove(sex="male"), on="patient_id", how="semi")
    kind = pl.col("kind")
    # How many days before and after the record its pregnancy lies, at the most.
    reach = {
        "delivery": (TERM_DAYS, RECOVERY_DAYS),
        "early loss": (_EARLY_DAYS, RECOVERY_DAYS),
        "after birth": (TERM_DAYS + RECOVERY_DAYS, RECOVERY_DAYS),
        "first trimester": (_FIRST_TRIMESTER_DAYS, TERM_DAYS),
        "undated": (_EARLY_DAYS, TERM_DAYS),
    }
    before = kind.replace_strict({name: pair[0] for name, pair in reach.items()})
    after = kind.replace_strict({name: pair[1] for name, pair in reach.items()})
    gone_by = pl.when(_WEEKS.is_between(1, _LATEST_WEEK)).then(_WEEKS * 7).cast(pl.Int64)
    periods = signs.select(
        "patient_id",
        "day",
        dated=gone_by.is_not_null() | (kind != "undated"),
        first=_DAY - days(gone_by.fill_null(before)),
        last=_DAY + days((TERM_DAYS + RECOVERY_DAYS - gone_by).fill_null(after)),
    )
    dated, undated = periods.filter("dated"), periods.remove("dated")
    undated = undated.filter(
        ~lies_within(undated, dated.select("patient_id", "first", "last"), "day")
    )
    return pl.concat([dated, _narrowed(undated)]).select("patient_id", "first", "last")


def _narrowed(undated: pl.DataFrame) -> pl.DataFrame:
    """A pregnancy began within a term of its last code, and ends within one of its first."""
    is_new = (_DAY.diff().over("patient_id") > days(_LONGEST_GAP_DAYS)).fill_null(True)
    series = undated.sort("patient_id", "day").with_columns(series=is_new.cum_sum())
    first_code, last_code = _DAY.min().over("series"), _DAY.max().over("series")
    fits = last_code - first_code <= days(TERM_DAYS)
    began = pl.max_horizontal(first_code - days(_EARLY_DAYS), last_code - days(TERM_DAYS))
    ended = pl.max_horizontal(first_code + days(TERM_DAYS), last_code + days(RECOVERY_DAYS))
    return series.with_columns(
        first=pl.when(fits).then(began).otherwise("first"),
        last=pl.when(fits).then(ended).otherwise("last"),
    ).drop("series")


def _signs(codes: pl.DataFrame, results: pl.DataFrame) -> pl.DataFrame:
    """`patient_id`, `day`, `kind`, and the `weeks` of gestation where the record gives them."""
    kind = (
        pl.when(_DELIVERY)
        .then(pl.lit("delivery"))
        .when(_EARLY_LOSS)
        .then(pl.lit("early loss"))
        .when(_AFTER_BIRTH)
        .then(pl.lit("after birth"))
        .when(_FIRST_TRIMESTER)
        .then(pl.lit("first trimester"))
        .when(_ANY)
        .then(pl.lit("undated"))
    )
    weeks = pl.when(pl.col("system") == ICD10).then(
        pl.col("code").str.extract(r"^Z3A(0[89]|[1-4]\d)")
    )
    known = (
        codes.select("system", "code")
        .unique()
        .with_columns(kind=kind, weeks=weeks.cast(pl.Float64))
    )
    coded = codes.remove(status="history").join(known.drop_nulls("kind"), on=["system", "code"])
    about = pl.col("about")
    says_so = ((about == PREGNANT) & (pl.col("answer") == "yes")) | (
        (about == GESTATIONAL_AGE) & (pl.col("number") > 0)
    )
    reported = results.filter(says_so).select(
        "patient_id", day="visit_date", kind=pl.lit("undated"), weeks="number"
    )
    return pl.concat([coded.select(reported.columns), reported])
