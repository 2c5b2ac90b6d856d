"""Which drugs a patient has had, by class, from pharmacy claims and the medication list."""

import polars as pl

from scoring.contract.frames import Records
from scoring.patient.diagnoses import codes_of, spelled
from scoring.patient.drugs.classes import DRUG_CLASSES, DrugClass, classes_in, classify

__all__ = ["DRUG_CLASSES", "DrugClass", "classes_in", "classify", "dated_drugs"]

_DRUG = ["system", "code", "name"]


def dated_drugs(records: Records) -> pl.DataFrame:
    """`patient_id`, `start_date`, `end_date`, `drug_class` and `source`, for each fill or entry.

    `records` has the columns of `contract.model.DRUGS`. A fill has no end date, and nor has an
    entry that still stands.
    """
    fills = codes_of(records["claims"], "drug", "patient_id", "start_date")
    drugs = pl.concat(
        [
            fills.with_columns(source=pl.lit("claims")),
            _listed(records["medications"]).with_columns(source=pl.lit("medications")),
        ],
        how="diagonal",
    )
    classes = classify(drugs.select(_DRUG).unique())
    return drugs.join(classes, on=_DRUG, nulls_equal=True).select(
        "patient_id", "start_date", "end_date", "drug_class", "source"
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
