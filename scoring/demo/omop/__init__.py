"""The synthetic hospital in OMOP form: the columns of CDM 5.4 that hold its records."""

from datetime import date

import polars as pl

from scoring.contract.frames import Records
from scoring.demo.omop.care import care_tables, stays_of
from scoring.demo.omop.columns import PERSON, ROW
from scoring.demo.omop.results import result_tables

# Ids above two billion are a site's own.
_FIRST_CONCEPT = 2_000_000_001
_GENDERS = {"male": 8507, "female": 8532, "other": 8521}


def as_omop(records: Records, last_day: date) -> dict[str, pl.DataFrame]:
    """Concepts are first written as "VOCABULARY code", and then numbered."""
    care = care_tables(records)
    tables = {
        **_people(records["patients"]),
        "observation_period": records["coverage"].select(
            PERSON,
            observation_period_start_date="start_date",
            observation_period_end_date=pl.col("end_date").fill_null(last_day),
        ),
        "note": records["notes"].select(
            PERSON, "note_date", note_id=ROW, note_title="note_type", note_text="text"
        ),
        **care,
        **result_tables(records, stays_of(care["visit_occurrence"])),
    }
    return _with_concept_ids(tables)


def _people(patients: pl.DataFrame) -> dict[str, pl.DataFrame]:
    birth = pl.col("birth_date").dt
    return {
        "person": patients.select(
            PERSON,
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
            care_site_id=ROW
        ),
        "provider": patients.select(provider_name=pl.col("clinician").unique().sort()).with_columns(
            provider_id=ROW
        ),
        "death": patients.select(PERSON, "death_date").drop_nulls(),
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
