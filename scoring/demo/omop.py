"""The synthetic hospital in OMOP form: the columns of CDM 5.4 that hold its records."""

from datetime import date
from typing import NamedTuple

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import MEASUREMENTS

# Ids above two billion are a site's own.
_FIRST_CONCEPT = 2_000_000_001
_GENDERS = {"male": 8507, "female": 8532, "other": 8521}
_SETTINGS = {"outpatient": 9202, "inpatient": 9201, "pharmacy": 581458}


class _Answer(NamedTuple):
    concept: str | None = None
    number: float | None = None


# Each habit or flag: the question, and the answer that stands for each of its values.
_OBSERVED = {
    "smoking": (
        "LOINC 72166-2",
        {
            "never": _Answer("LOINC LA18978-9"),
            "former": _Answer("LOINC LA15920-4"),
            "current": _Answer("LOINC LA18976-3"),
        },
    ),
    "drinking": (
        "LOINC 68518-0",
        {
            "never": _Answer("LOINC LA6270-8"),
            "occasional": _Answer("LOINC LA18926-8"),
            "weekly": _Answer("LOINC LA18928-4"),
            "daily": _Answer("LOINC LA18929-2"),
        },
    ),
    "exercise": (
        "LOINC 68516-4",
        {
            "never": _Answer(number=0),
            "occasional": _Answer(number=0.5),
            "weekly": _Answer(number=2),
            "daily": _Answer(number=7),
        },
    ),
    "hypertension": ("SNOMED 161501007", {"true": _Answer()}),
    "diabetes": ("SNOMED 161445009", {"true": _Answer()}),
}
_PERSON = pl.col("patient_id").str.extract(r"(\d+)$").cast(pl.Int64).alias("person_id")
_ROW = pl.int_range(1, pl.len() + 1)


def as_omop(records: Records, last_day: date) -> dict[str, pl.DataFrame]:
    """Concepts are first written as "VOCABULARY code", and then numbered."""
    tables = {
        **_people(records["patients"]),
        "observation_period": records["coverage"].select(
            _PERSON,
            observation_period_start_date="start_date",
            observation_period_end_date=pl.col("end_date").fill_null(last_day),
        ),
        "note": records["notes"].select(
            _PERSON, "note_date", note_id=_ROW, note_title="note_type", note_text="text"
        ),
        **_exams(records["visits"]),
        **_claims(records["claims"]),
    }
    return _with_concept_ids(tables)


def _people(patients: pl.DataFrame) -> dict[str, pl.DataFrame]:
    birth = pl.col("birth_date").dt
    return {
        "person": patients.select(
            _PERSON,
            gender_concept_id=pl.col("sex").replace_strict(_GENDERS),
            year_of_birth=birth.year(),
            month_of_birth=birth.month().cast(pl.Int32),
            day_of_birth=birth.day().cast(pl.Int32),
            race_concept_id=0,
            race_source_value="race",
            care_site_id=pl.col("clinic").rank("dense"),
            provider_id=pl.col("clinician").rank("dense"),
        ),
        "care_site": patients.select(care_site_name=pl.col("clinic").unique().sort()).with_columns(
            care_site_id=_ROW
        ),
        "provider": patients.select(provider_name=pl.col("clinician").unique().sort()).with_columns(
            provider_id=_ROW
        ),
        "death": patients.select(_PERSON, "death_date").drop_nulls(),
    }


def _with_concept_ids(tables: dict[str, pl.DataFrame]) -> dict[str, pl.DataFrame]:
    """Number the concepts that are still names, and add the table that lists them."""
    named = pl.selectors.ends_with("concept_id") & pl.selectors.string()
    columns = [column.alias("name") for table in tables.values() for column in table.select(named)]
    names = pl.concat(columns).drop_nulls().unique().sort()
    ids = {name: number for number, name in enumerate(names, start=_FIRST_CONCEPT)}
    numbered = named.as_expr().replace_strict(ids, default=0, return_dtype=pl.Int64)
    parts = names.str.splitn(" ", 2).struct.rename_fields(["vocabulary_id", "concept_code"])
    concept = parts.struct.unnest().with_columns(
        concept_id=pl.Series(ids.values()), concept_name=names
    )
    tables = {name: table.with_columns(numbered) for name, table in tables.items()}
    return tables | {"concept": concept}


def _exams(visits: pl.DataFrame) -> dict[str, pl.DataFrame]:
    measurements = pl.concat(
        visits.drop_nulls(entry.name).select(
            _PERSON,
            measurement_concept_id=pl.lit(f"LOINC {entry.loinc[0]}"),
            measurement_date="visit_date",
            value_as_number=entry.name,
            unit_concept_id=pl.lit(f"UCUM {entry.ucum}"),
            unit_source_value=pl.lit(entry.ucum),
        )
        for entry in MEASUREMENTS
        if entry.loinc and entry.name in visits
    )
    observations = pl.concat(
        visits.filter(pl.col(name).cast(pl.String) == value).select(
            _PERSON,
            observation_concept_id=pl.lit(question),
            observation_date="visit_date",
            value_as_concept_id=pl.lit(answer.concept, pl.String),
            value_as_number=pl.lit(answer.number, pl.Float64),
        )
        for name, (question, answers) in _OBSERVED.items()
        for value, answer in answers.items()
    )
    return {
        "measurement": measurements.with_columns(measurement_id=_ROW),
        "observation": observations.with_columns(observation_id=_ROW),
    }


def _claims(claims: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """A reversed claim is left out, and a denied one has no cost."""
    lines = claims.filter(pl.col("status") != "reversed").with_columns(
        _PERSON, visit_occurrence_id=pl.col("claim_id").rank("dense")
    )
    visits = lines.filter(line_number=1)
    keys = ("person_id", "visit_occurrence_id")
    billed = pl.format("{} {}", pl.col("diagnosis_system").str.to_uppercase(), "diagnosis_codes")
    return {
        "visit_occurrence": visits.select(
            *keys,
            visit_concept_id=pl.col("setting").replace_strict(_SETTINGS),
            visit_start_date="start_date",
            visit_end_date="end_date",
        ),
        "condition_occurrence": visits.explode("diagnosis_codes", keep_nulls=False).select(
            *keys,
            condition_occurrence_id=_ROW,
            condition_concept_id=0,
            condition_source_concept_id=billed,
            condition_start_date="start_date",
        ),
        "drug_exposure": visits.explode("drug_codes", keep_nulls=False).select(
            *keys,
            drug_exposure_id=_ROW,
            drug_concept_id=0,
            drug_source_concept_id="ATC " + pl.col("drug_codes"),
            drug_exposure_start_date="start_date",
        ),
        "cost": lines.filter(status="paid").select(
            cost_event_id="visit_occurrence_id",
            cost_domain_id=pl.lit("Visit"),
            total_paid="paid_amount",
            paid_by_payer="paid_amount",
            total_cost="paid_amount",
        ),
    }
