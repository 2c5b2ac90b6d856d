"""Whether a patient had a disease by some day, as far as their coded diagnoses can tell."""

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.vocabulary.code_sets import CodeSet
from scoring.patient.diagnoses import ICD9, ICD10, SNOMED, diagnoses_of, first_coded
from scoring.patient.observation import Observation
from scoring.patient.span import Span


def label_from_claims(days: pl.DataFrame, records: Records, codes: CodeSet) -> pl.Series:
    """For each patient_id and date: whether claims or the problem list show the disease by then.

    It is null for a day that is not under observation, with a code or without one. Otherwise
    the ill would be labelled more often than the well.
    """
    diagnoses = diagnoses_of(records)
    # Codes in another system could name the disease without our knowing it.
    is_readable = pl.col("system").is_in([ICD9, ICD10, SNOMED])
    contacts = diagnoses.filter(is_readable).select("patient_id", "day")
    if contacts.is_empty():
        return pl.repeat(None, days.height, dtype=pl.Boolean, eager=True)
    unreadable = diagnoses.remove(is_readable).join(contacts, on="patient_id", how="anti")
    coverage = records["coverage"].join(unreadable, on="patient_id", how="anti")
    observation = Observation.of(records["patients"], coverage, contacts, Span.of(contacts["day"]))
    coded_by_then = (pl.col("coded_on") <= pl.col("date")).fill_null(False)
    return (
        days.select("patient_id", "date", observation.until(days, "date"))
        .join(first_coded(diagnoses, codes), on="patient_id", how="left", maintain_order="left")
        .select(label=pl.when(pl.col("observed_until").is_not_null()).then(coded_by_then))
        .to_series()
    )
