"""Past scores, and what became of them. Each function runs in the caller's transaction."""

from datetime import date

import polars as pl
from psycopg import sql
from sqlalchemy import Connection
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.frames import SCORES
from scoring.contract.validation import Validation
from scoring.db.bulk import read_frame
from scoring.db.files import query
from scoring.db.schema import evaluations

JUDGED = pl.Schema(
    {
        name: SCORES[name]
        for name in ("subject_id", "patient_id", "outcome", "index_date", "probability", "category")
    }
)


def fresh_scores(connection: Connection, version: str, days: int) -> pl.DataFrame:
    return read_frame(connection, query("fresh_scores").format(version=version, days=days), JUDGED)


def note_scores(connection: Connection, version: str, after: date | None) -> pl.DataFrame:
    select = sql.SQL(
        "SELECT note_id, patient_id, outcome, index_date, probability, category "
        "FROM nightrounds.note_scores "
        "WHERE model_version = {} AND index_date > {} AND probability IS NOT NULL"
    )
    return read_frame(connection, select.format(version, after or date.min), JUDGED)


def store_evaluation(
    connection: Connection, version: str, basis: str, day: date, found: dict[str, Validation]
) -> None:
    validation = {outcome: one.model_dump(mode="json") for outcome, one in found.items()}
    new = insert(evaluations).values(
        model_version=version, basis=basis, as_of=day, validation=validation
    )
    connection.execute(
        new.on_conflict_do_update(evaluations.primary_key, set_={"validation": validation})
    )
