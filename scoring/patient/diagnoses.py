"""Codes on claims and on the problem list, in one spelling."""

from collections.abc import Mapping
from functools import cache
from itertools import chain, islice

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.contract.vocabulary.code_systems import systems_named
from scoring.contract.vocabulary.snomed import SNOMED_TO_ICD10, wider_snomed_to_icd10
from scoring.patient.voids import cancel_voids

ICD9, ICD10, SNOMED = "icd9cm", "icd10cm", "snomed"
UNKNOWN_SYSTEM = "unknown"

_SPELLINGS = {"icd9": ICD9, "icd10": ICD10, "snomedct": SNOMED, "": None}
_LINES_AT_ONCE = 500_000
# The claim lines that count: a reversed one never happened.
STANDS = pl.col("status").ne_missing("reversed")
# The rows of `diagnoses_of` that say the patient has, or had, the disease.
IS_DIAGNOSIS = ~pl.col("status").is_in(["suspected", "refuted"])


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


def spelled(
    codes: pl.DataFrame, kind: str, snomed_to_icd10: Mapping[str, str] = SNOMED_TO_ICD10
) -> pl.DataFrame:
    """Add `system` and `code` to the system as it is `named` and the code as it is `written`."""
    code, system = pl.col("code"), pl.col("system")
    # A version's features hold a drug's system as the site named it.
    named = pl.lit(systems_named(codes["named"])) if kind == "diagnosis" else pl.col("named")
    codes = codes.with_columns(
        system=named.str.to_lowercase().str.replace_all(r"[\W_]", "").replace(_SPELLINGS),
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
        known = snomed_to_icd10.keys() & codes["code"].to_list()
        mapped = {snomed: snomed_to_icd10[snomed].replace(".", "") for snomed in known}
        as_icd10 = pl.when(system == SNOMED).then(
            code.replace_strict(mapped, default=None, return_dtype=pl.String)
        )
        codes = codes.with_columns(
            system=pl.when(as_icd10.is_not_null())
            .then(pl.lit(ICD10))
            .otherwise(system.fill_null(evident)),
            code=as_icd10.fill_null(code),
        )
    return codes.with_columns(system.fill_null(UNKNOWN_SYSTEM))


@cache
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


def diagnoses_of(records: Records, where: pl.Expr | bool = True) -> pl.DataFrame:
    """Each code on a standing claim line or in `conditions` that meets the condition.

    The columns are `patient_id`, `day`, `setting`, `status`, `source` (claims or conditions),
    `system`, `code`, and the code as it is `shown` to a reader. A claim's status is active.
    IS_DIAGNOSIS leaves out what is only suspected, or was refuted. `where` reads `system` and
    `code`, and saves memory.
    """
    lines = cancel_voids(records["claims"])
    billed = (
        part.filter(STANDS)
        .select(
            "patient_id",
            day="start_date",
            setting="setting",
            status=pl.lit("active"),
            source=pl.lit("claims"),
            system_as_given="diagnosis_system",
            written="diagnosis_codes",
        )
        .explode("written", keep_nulls=False)
        for part in lines.iter_slices(_LINES_AT_ONCE)
    )
    listed = records["conditions"].select(
        "patient_id",
        day="condition_date",
        setting="setting",
        status=pl.col("status").fill_null("active"),
        source=pl.lit("conditions"),
        system_as_given="code_system",
        written="code",
    )
    # A batch has one slice of claims, so its codes are spelled in one go.
    first = pl.concat([listed, *islice(billed, 1)])
    return pl.concat(_respelled(rows, where) for rows in chain([first], billed))


def diagnoses_in(records: Records, code_sets: Mapping[str, CodeSet]) -> pl.DataFrame:
    """As `diagnoses_of`, with a row for each `set` that a code is in."""
    tests = {name: in_set(codes) for name, codes in code_sets.items()}
    diagnoses = diagnoses_of(records, pl.any_horizontal(tests.values()))
    names = pl.concat_list(pl.when(test).then(pl.lit(name)) for name, test in tests.items())
    sets = diagnoses["system", "code"].unique().with_columns(set=names).explode("set").drop_nulls()
    return diagnoses.join(sets, on=["system", "code"])


def _respelled(rows: pl.DataFrame, where: pl.Expr | bool) -> pl.DataFrame:
    distinct = rows["system_as_given", "written"].lazy().unique().drop_nulls("written").collect()
    named = systems_named(distinct["system_as_given"])
    # A SNOMED code is shown as itself, and not as the ICD code that it counts as.
    is_snomed = pl.col("named") == SNOMED
    spellings = (
        spelled(distinct.with_columns(named=named), "diagnosis", wider_snomed_to_icd10())
        .filter(where)
        .with_columns(
            shown=pl.when(is_snomed).then("SNOMED " + pl.col("written")).otherwise("code")
        )
    )
    # Most codes are not wanted, and one column is quicker to match than two.
    may_match = rows.filter(pl.col("written").is_in(spellings["written"].implode()))
    key = ["system_as_given", "written"]
    return may_match.join(spellings, on=key, nulls_equal=True).drop(*key, "named")


def first_coded(diagnoses: pl.DataFrame, code_set: CodeSet) -> pl.DataFrame:
    """`coded_on` and `code` of each patient's first diagnosis in the set."""
    return (
        diagnoses.filter(in_set(code_set), IS_DIAGNOSIS)
        .sort("day", "code")
        .unique("patient_id", keep="first")
        .select("patient_id", "code", coded_on="day")
    )
