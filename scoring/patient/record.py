"""The patient record: what each night stores of a patient, with no model."""

from datetime import date

import polars as pl

from scoring.contract.conditions import built_in_conditions, condition_with
from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.patient.conditions import conditions_of
from scoring.patient.conditions.evidence import last_contacts
from scoring.patient.deaths import false_deaths
from scoring.patient.gaps import gaps_of
from scoring.patient.voids import with_voids_cancelled


def record_of(records: Records, options: TrainingOptions) -> dict[str, pl.DataFrame]:
    """The rows of each table that `contract.record.PatientRecord` declares."""
    records = with_voids_cancelled(records)
    definitions = built_in_conditions(options.code_sets)
    for name, outcome in options.outcomes.items():
        definitions[name] = condition_with(name, name, outcome.codes)
    conditions = conditions_of(records, list(definitions.values()), options.condition_rule)
    contacts = last_contacts(records)
    attendance = contacts.join(
        _coverage_ends(records["coverage"]), on="patient_id", how="full", coalesce=True
    )
    return {
        "conditions": conditions.drop("diagnosed"),
        "gaps": gaps_of(records, conditions, contacts, definitions),
        "attendance": attendance,
        "false_deaths": false_deaths(records),
    }


def _coverage_ends(coverage: pl.DataFrame) -> pl.DataFrame:
    """`covered_until`, for each patient whose every period has an end."""
    last_day = pl.col("end_date").fill_null(date.max).max()
    ends = coverage.group_by("patient_id").agg(covered_until=last_day)
    return ends.filter(pl.col("covered_until") < date.max)
