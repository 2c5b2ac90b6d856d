"""The synthetic hospital in OMOP form: the columns of CDM 5.4 that hold its records."""

from datetime import date

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import MEASUREMENTS

# Ids above two billion are a site's own.
_FIRST_CONCEPT = 2_000_000_001
# Each habit or flag: the question, and for each value its answer and number.
_OBSERVED: dict[str, tuple[str, dict[str, tuple[str | None, float | None]]]] = {
    "smoking": (
        "LOINC 72166-2",
        {
            "never": ("LA18978-9", None),
            "former": ("LA15920-4", None),
            "current": ("LA18976-3", None),
        },
    ),
    "drinking": (
        "LOINC 68518-0",
        {
            "never": ("LA6270-8", None),
            "occasional": ("LA18926-8", None),
            "weekly": ("LA18928-4", None),
            "daily": ("LA18929-2", None),
        },
    ),
    "exercise": (
        "LOINC 68516-4",
        {"never": (None, 0), "occasional": (None, 0.5), "weekly": (None, 2), "daily": (None, 7)},
    ),
    "hypertension": ("SNOMED 161501007", {"true": (None, None)}),
    "diabetes": ("SNOMED 161445009", {"true": (None, None)}),
}
_PERSON = pl.col("patient_id").str.extract(r"(\d+)$").cast(pl.Int64).alias("person_id")
_ROW = pl.int_range(1, pl.len() + 1)


def as_omop(records: Records, last_day: date) -> dict[str, pl.DataFrame]:
    """Concepts are first written as "VOCABULARY code", and then numbered."""
    patients = records["patients"]
    birth = pl.col("birth_date").dt
    tables = {
        "person": patients.select(
            _PERSON,
            gender_concept_id=pl.col("sex").replace_strict(
                {"male": 8507, "female": 8532, "other": 8521}
            ),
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
    named = [
        c
        for t in tables.values()
        for c in t
        if c.name.endswith("concept_id") and c.dtype == pl.String
    ]
    concepts = pl.concat(column.alias("name") for column in named).drop_nulls().unique().sort()
    ids = dict(zip(concepts, range(_FIRST_CONCEPT, _FIRST_CONCEPT + len(concepts)), strict=True))
    numbered = (pl.selectors.ends_with("concept_id") & pl.selectors.string()).as_expr()
    tables = {
        n: t.with_columns(numbered.replace_strict(ids, default=0, return_dtype=pl.Int64))
        for n, t in tables.items()
    }
    parts = concepts.str.splitn(" ", 2).struct.rename_fields(["vocabulary_id", "concept_code"])
    concept = parts.struct.unnest().with_columns(
        concept_id=pl.Series(ids.values()), concept_name=concepts
    )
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
        if entry.loinc
    )
    observations = pl.concat(
        visits.filter(pl.col(name).cast(pl.String) == value).select(
            _PERSON,
            observation_concept_id=pl.lit(question),
            observation_date="visit_date",
            value_as_concept_id=pl.lit(answer and f"LOINC {answer}", pl.String),
            value_as_number=pl.lit(number, pl.Float64),
        )
        for name, (question, answers) in _OBSERVED.items()
        for value, (answer, number) in answers.items()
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
    visits, keys = lines.filter(line_number=1), ("person_id", "visit_occurrence_id")
    settings = {"outpatient": 9202, "inpatient": 9201, "pharmacy": 581458}
    billed = pl.format("{} {}", pl.col("diagnosis_system").str.to_uppercase(), "diagnosis_codes")
    return {
        "visit_occurrence": visits.select(
            *keys,
            visit_concept_id=pl.col("setting").replace_strict(settings),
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
