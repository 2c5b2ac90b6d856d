"""Storing and withdrawing a model's results. Each function runs in the caller's transaction."""

from collections.abc import Mapping

import polars as pl
from sqlalchemy import Connection, Table, any_, select

from scoring.contract.frames import Results
from scoring.contract.model import Model, Step
from scoring.db import schema
from scoring.db.arrays import array_of
from scoring.db.bulk import analyze, write_frame
from scoring.db.results import fingerprints, records
from scoring.db.results.publishing import publish
from scoring.errors import NightroundsError


def replace(
    connection: Connection,
    model: Model,
    subjects: list[str],
    results: Results,
    new_fingerprints: pl.DataFrame,
    version: str,
    run_id: int,
) -> None:
    """Give some subjects these results. Those that have none are withdrawn."""
    made_by = {"model_version": pl.lit(version), "run_id": pl.lit(run_id)}
    fingerprints.replace(connection, model, subjects, new_fingerprints.with_columns(**made_by))
    replace_details(connection, model, subjects, results.details, made_by)
    scores = results.scores.with_columns(**made_by).rename({"subject_id": "record_id"})
    if model.scores_records:
        patients = records.replace(connection, model, subjects, scores)
        publish(connection, model, patients, records.roll_up(connection, model, patients))
    else:
        publish(connection, model, subjects, scores.with_columns(record_id=pl.lit(None, pl.String)))


def replace_details(
    connection: Connection,
    model: Step,
    subjects: list[str],
    details: Mapping[str, pl.DataFrame],
    made_by: Mapping[str, pl.Expr],
) -> None:
    for table in _detail_tables(model):
        theirs = table.c[model.subject_key] == any_(array_of(subjects))
        connection.execute(table.delete().where(theirs))
        if table.name in details:
            stamps = {name: value for name, value in made_by.items() if name in table.c}
            write_frame(connection, table, details[table.name].with_columns(**stamps))


def _detail_tables(model: Step) -> list[Table]:
    return [schema.detail_table(model.name, detail) for detail in model.details]


def withdraw_all(connection: Connection, model: Model) -> None:
    subjects = fingerprints.subjects(connection, model)
    replace(connection, model, subjects, Results(), pl.DataFrame(), version="", run_id=0)


def require_own_outcomes(connection: Connection, model: Model) -> None:
    """Scores are keyed by outcome, so two models with one outcome would overwrite each other."""
    outcomes = schema.outcomes.c
    taken = select(outcomes.outcome, outcomes.model).where(
        outcomes.outcome.in_(model.outcome_names), outcomes.model != model.name
    )
    if other := connection.execute(taken).first():
        raise NightroundsError(
            f"The outcome {other.outcome} belongs to the {other.model} model. "
            f"Give it another name in the {model.name} model."
        )


def analyze_results(connection: Connection, model: Step) -> None:
    """Tell the planner of the rows that a model's first runs have added."""
    tables = [schema.scores, schema.fingerprints, *_detail_tables(model)]
    if model.scores_records:
        tables.append(schema.record_scores)
    analyze(connection, *tables)


def erase_patient(connection: Connection, patient: str) -> int:
    """Delete every row of ours that names the patient, and count them."""
    # A list of subjects that a killed run left behind. No run is under way.
    connection.execute(schema.work.delete())
    erased = 0
    for table in schema.metadata.sorted_tables:
        if table.schema == "nightrounds" and "patient_id" in table.c:
            theirs = table.delete().where(table.c.patient_id == patient)
            erased += connection.execute(theirs).rowcount
    return erased
