"""Writing results and their fingerprints. Each function runs in the caller's transaction."""

import polars as pl
from sqlalchemy import Connection, func, select

from scoring.contract.frames import Results
from scoring.contract.model import Model
from scoring.contract.sources import NOTES
from scoring.db import schema
from scoring.db.bulk import column_list, identifier, write_frame
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.sources import text_array


def withdraw(connection: Connection, model: Model, subjects: list[str]) -> None:
    statement = query("withdraw").format(
        model=model.name,
        subjects=text_array(subjects),
        outcomes=text_array(model.outcomes),
        of_notes=model.subjects == NOTES,
        columns=column_list(schema.scores.columns.keys()),
    )
    driver(connection).execute(statement)


def withdraw_all(connection: Connection, model: Model) -> None:
    stored = schema.fingerprints.c
    subjects = connection.scalars(select(stored.subject_id).where(stored.model == model.name))
    withdraw(connection, model, list(subjects))


def write(
    connection: Connection,
    model: Model,
    version: str,
    run_id: int,
    results: Results,
    fingerprints: pl.DataFrame,
) -> None:
    made_by = {"model_version": pl.lit(version), "run_id": pl.lit(run_id)}
    for table, frame in (
        (schema.scores, results.scores.with_columns(**made_by)),
        (schema.mentions, results.mentions.with_columns(**made_by)),
        (schema.passages, results.passages.with_columns(**made_by)),
        (
            schema.fingerprints,
            fingerprints.with_columns(model=pl.lit(model.name), model_version=pl.lit(version)),
        ),
    ):
        write_frame(connection, identifier(table), frame)


def count_subjects(connection: Connection, model: Model) -> int:
    count = select(func.count()).where(schema.fingerprints.c.model == model.name)
    return connection.execute(count).scalar_one()
