"""`measurement` and `observation`, from the exams and from the results that come one to a row."""

from typing import NamedTuple

import polars as pl

from scoring.contract.frames import Records
from scoring.contract.measurements import MEASUREMENTS
from scoring.demo.omop.columns import PERSON, ROW, concept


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


def result_tables(records: Records, stays: pl.DataFrame) -> dict[str, pl.DataFrame]:
    """`stays` has the `visit_occurrence_id` of each `person_id` and `day` of admission."""
    visits = records["visits"]
    results = records["observations"].with_columns(PERSON, day="observation_date")
    # OMOP has no place for a site's own codes, so these go under their standard questions.
    is_habit = pl.col("code_system") == "local"
    answers = [results.filter(is_habit).select("person_id", "day", "code", "value")]
    for name in _OBSERVED:
        if name in visits:
            value = pl.col(name).cast(pl.String)
            answers.append(visits.select(PERSON, day="visit_date", code=pl.lit(name), value=value))
    measurements = [*_of_exams(visits), _of_results(results.remove(is_habit), stays)]
    return {
        "measurement": pl.concat(measurements, how="diagonal").with_columns(measurement_id=ROW),
        "observation": _observations(pl.concat(answers)).with_columns(observation_id=ROW),
    }


def _of_exams(visits: pl.DataFrame) -> list[pl.DataFrame]:
    return [
        visits.drop_nulls(entry.name).select(
            PERSON,
            measurement_concept_id=pl.lit(f"LOINC {entry.loinc[0]}"),
            measurement_date="visit_date",
            value_as_number=entry.name,
            unit_concept_id=pl.lit(f"UCUM {entry.ucum}"),
            unit_source_value=pl.lit(entry.ucum),
        )
        for entry in MEASUREMENTS
        if entry.loinc and entry.name in visits
    ]


def _of_results(results: pl.DataFrame, stays: pl.DataFrame) -> pl.DataFrame:
    # An answer's code, which has no unit, is no number.
    number = pl.col("value").cast(pl.Float64, strict=False)
    return results.join(stays, on=["person_id", "day"], how="left", maintain_order="left").select(
        "person_id",
        measurement_concept_id=concept("code_system", "code"),
        measurement_date="day",
        value_as_number=pl.when(pl.col("unit").is_not_null()).then(number),
        value_source_value="value",
        unit_concept_id="UCUM " + pl.col("unit"),
        unit_source_value="unit",
        visit_occurrence_id=pl.when(setting="inpatient").then("visit_occurrence_id"),
    )


def _observations(answers: pl.DataFrame) -> pl.DataFrame:
    return pl.concat(
        answers.filter(code=name, value=value).select(
            "person_id",
            observation_concept_id=pl.lit(question),
            observation_date="day",
            value_as_concept_id=pl.lit(answer.concept, pl.String),
            value_as_number=pl.lit(answer.number, pl.Float64),
        )
        for name, (question, values) in _OBSERVED.items()
        for value, answer in values.items()
    )
