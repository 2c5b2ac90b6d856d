"""Codes on claims, and the disease labels that follow from them."""

import polars as pl

from scoring.contract.code_sets import CodeSet
from scoring.contract.snomed import SNOMED_TO_ICD10
from scoring.patient.voids import cancel_voids

ICD9, ICD10, SNOMED = "icd9cm", "icd10cm", "snomed"
UNKNOWN_SYSTEM = "unknown"

_SPELLINGS = {"icd9": ICD9, "icd10": ICD10, "snomedct": SNOMED, "": None}
# The claim lines that count: a reversed one never happened.
STANDS = pl.col("status").ne_missing("reversed")


def standing(claims: pl.DataFrame) -> pl.DataFrame:
    return cancel_voids(claims).filter(STANDS)


def codes_of(claims: pl.DataFrame, kind: str, *keep: str) -> pl.DataFrame:
    """One row per `diagnosis` or `drug` code, as `system` and `code`, in one spelling."""
    written = (
        standing(claims)
        .select(*keep, named=pl.col(f"{kind}_system").fill_null(""), written=f"{kind}_codes")
        .explode("written", keep_nulls=False)
    )
    spellings = spelled(written["named", "written"].unique(), kind)
    return written.join(spellings, on=["named", "written"]).drop("named", "written")


def spelled(codes: pl.DataFrame, kind: str) -> pl.DataFrame:
    """Add `system` and `code` to the system as it is `named` and the code as it is `written`."""
    code, system = pl.col("code"), pl.col("system")
    codes = codes.with_columns(
        system=pl.col("named").str.to_lowercase().str.replace_all(r"[\W_]", "").replace(_SPELLINGS),
        code=pl.col("written").str.replace_all(r"[.\s]", "").str.to_uppercase(),
    )
    if kind == "drug":
        # A label prints an NDC in three parts, and a claim pads them to 5, 4 and 2 digits.
        parts = code.str.extract_groups(r"^(\d{4,5})-(\d{3,4})-(\d{1,2})$").struct
        padded = pl.concat_str(parts[at].str.zfill(width) for at, width in enumerate((5, 4, 2)))
        codes = codes.with_columns(code=pl.when(system == "ndc").then(padded).fill_null(code))
    if kind == "diagnosis":
        # ICD-9 has three digits before the point. Read without its zero, 041.01 would be 410.1.
        whole = pl.col("written").str.extract(r"^\s*(\d{1,2})\.\d")
        zeros = pl.lit("00").str.head(3 - whole.str.len_chars())
        lost_zeros = system.fill_null(ICD9) == ICD9
        codes = codes.with_columns(code=pl.when(lost_zeros).then(zeros + code).fill_null(code))
        # V codes, and E codes outside E031-E799, exist in both systems and are never guessed.
        icd10 = r"^([A-DF-UW-Z]\d[0-9A-Z]|E(03[1-9]|0[4-9]|[1-7]\d))"
        evident = (
            pl.when(code.str.contains(r"^\d{3,5}$"))
            .then(pl.lit(ICD9))
            .when(code.str.contains(icd10))
            .then(pl.lit(ICD10))
        )
        mapped = {snomed: icd.replace(".", "") for snomed, icd in SNOMED_TO_ICD10.items()}
        as_icd10 = pl.when(system == SNOMED).then(code.replace_strict(mapped, default=None))
        codes = codes.with_columns(
            system=pl.when(as_icd10.is_not_null())
            .then(pl.lit(ICD10))
            .otherwise(system.fill_null(evident)),
            code=as_icd10.fill_null(code),
        )
    return codes.with_columns(system.fill_null(UNKNOWN_SYSTEM))


def in_set(code_set: CodeSet) -> pl.Expr:
    """Matched on the native code, since conversion moves some codes across a definition."""
    return pl.any_horizontal(
        pl.lit(False),
        *(
            (pl.col("system") == system) & pl.col("code").str.contains(f"^({'|'.join(prefixes)})")
            for system, prefixes in ((ICD9, code_set.icd9cm), (ICD10, code_set.icd10cm))
            if prefixes
        ),
    )


def dated_diagnoses(claims: pl.DataFrame) -> pl.DataFrame:
    return codes_of(claims, "diagnosis", "patient_id", "start_date")


def first_coded(diagnoses: pl.DataFrame, code_set: CodeSet) -> pl.DataFrame:
    """`coded_on` and `code` of each patient's first code in the set."""
    return (
        diagnoses.filter(in_set(code_set))
        .sort("start_date", "code")
        .unique("patient_id", keep="first")
        .select("patient_id", "code", coded_on="start_date")
    )
