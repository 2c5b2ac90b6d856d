"""Which drugs a patient has had, by class, from pharmacy claims and the medication list."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.vocabulary.code_systems import systems_named
from scoring.patient.diagnoses import spelled, standing
from scoring.patient.drugs.classes import DRUG_CLASSES, DrugClass, classes_in, classify

__all__ = ["DRUG_CLASSES", "DrugClass", "classes_in", "classify", "dated_drugs", "prescriptions"]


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
    fills = (
        standing(records["claims"])
        .select("patient_id", "start_date", named="drug_system", written="drug_codes")
        .explode("written", keep_nulls=False, empty_as_null=False)
        .with_columns(source=pl.lit("claims"))
    )
    entries = records["medications"].select(
        *("patient_id", "start_date", "end_date", "name"),
        named="code_system",
        written="code",
        source=pl.lit("medications"),
    )
    drugs = pl.concat([fills, entries], how="diagonal").with_row_index("place")
    # Each distinct drug is classified once, and its `place` lists the rows that have it.
    distinct = drugs.group_by("named", "written", "name").agg("place").with_row_index("drug")
    places = distinct["place"]
    distinct = _spelled(distinct)
    distinct = distinct.select("drug", "system", "code", "name")
    forms = pl.concat([distinct, *([] if drug_map is None else [_mapped(distinct, drug_map)])])
    is_readable = pl.col("system").is_in(["atc", "rxnorm"]) | pl.col("name").is_not_null()
    known = distinct.join(classify(forms)["drug", "drug_class"].unique(), on="drug", how="left")
    known = known.with_columns(
        readable=pl.col("drug").is_in(forms.filter(is_readable)["drug"].implode())
    )
    found = known.select("drug_class", "readable", place=places.gather(known["drug"]))
    found = found.explode("place", empty_as_null=False)
    theirs = drugs["patient_id", "start_date", "end_date", "source"][found["place"]]
    return theirs.hstack(found).select(
        "patient_id", "start_date", "end_date", "drug_class", "source", "readable"
    )


def _spelled(drugs: pl.DataFrame) -> pl.DataFrame:
    return spelled(drugs.with_columns(systems_named(drugs["named"])), "drug")


def _mapped(drugs: pl.DataFrame, drug_map: pl.DataFrame) -> pl.DataFrame:
    """The drugs that the map lists, as their ATC codes."""
    written = pl.col("drug_code")
    # A map is long, and most of it need not be spelled.
    may_match = written.is_in(drugs["code"].implode()) | written.str.contains("[^0-9A-Z]")
    entries = drug_map.filter(may_match).rename({"drug_system": "named", "drug_code": "written"})
    return drugs.join(_spelled(entries), on=["system", "code"]).select(
        "drug", system=pl.lit("atc"), code=pl.col("atc").str.to_uppercase(), name="name"
    )
