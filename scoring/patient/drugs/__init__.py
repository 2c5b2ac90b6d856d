"""Which drugs a patient has had, by class, from pharmacy claims and the medication list."""

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.diagnoses import codes_of, spelled
from scoring.patient.drugs.classes import DRUG_CLASSES, DrugClass, classes_in, classify

__all__ = ["DRUG_CLASSES", "DrugClass", "classes_in", "classify", "dated_drugs", "prescriptions"]

_DRUG = ["system", "code", "name"]


def dated_drugs(records: Records) -> pl.DataFrame:
    """`patient_id`, `start_date`, `end_date`, `drug_class` and `source`, for each fill or entry.

    `records` has the columns of `contract.inputs.DRUGS`. A fill has no end date, and nor has an
    entry that still stands.
    """
    return prescriptions(records).drop_nulls("drug_class").drop("readable")


def prescriptions(records: Records, drug_map: pl.DataFrame | None = None) -> pl.DataFrame:
    """As `dated_drugs`, with the drugs of no class too, and whether each was `readable`.

    An NDC or a local code is readable only by its name, or through the site's `drug_map`.
    """
    fills = codes_of(records["claims"], "drug", "patient_id", "start_date")
    drugs = pl.concat(
        [
            fills.with_columns(source=pl.lit("claims")),
            _listed(records["medications"]).with_columns(source=pl.lit("medications")),
        ],
        how="diagonal",
    )
    distinct = drugs.select(_DRUG).unique().with_row_index("drug")
    forms = pl.concat([distinct, *([] if drug_map is None else [_mapped(distinct, drug_map)])])
    is_readable = pl.col("system").is_in(["atc", "rxnorm"]) | pl.col("name").is_not_null()
    known = distinct.join(classify(forms)["drug", "drug_class"].unique(), on="drug", how="left")
    known = known.with_columns(
        readable=pl.col("drug").is_in(forms.filter(is_readable)["drug"].implode())
    )
    return drugs.join(known, on=_DRUG, nulls_equal=True).select(
        "patient_id", "start_date", "end_date", "drug_class", "source", "readable"
    )


def _mapped(drugs: pl.DataFrame, drug_map: pl.DataFrame) -> pl.DataFrame:
    """The drugs that the map lists, as their ATC codes."""
    written = pl.col("drug_code")
    # A map is long, and most of it need not be spelled.
    may_match = written.is_in(drugs["code"].implode()) | written.str.contains("[^0-9A-Z]")
    entries = drug_map.filter(may_match).rename({"drug_system": "named", "drug_code": "written"})
    return drugs.join(spelled(entries, "drug"), on=["system", "code"]).select(
        "drug", system=pl.lit("atc"), code=pl.col("atc").str.to_uppercase(), name="name"
    )


def _listed(medications: pl.DataFrame) -> pl.DataFrame:
    entries = medications.select(
        "patient_id",
        "start_date",
        "end_date",
        "name",
        named=pl.col("code_system").fill_null(""),
        written="code",
    )
    spellings = spelled(entries["named", "written"].unique(), "drug")
    return entries.join(spellings, on=["named", "written"], nulls_equal=True).drop(
        "named", "written"
    )
