"""Our copy of a site's own patient list. No view of ours may depend on a table of theirs."""

import polars as pl
from psycopg import sql
from sqlalchemy import Connection, delete, exists, func, select

from scoring.contract.sources import PATIENTS
from scoring.db.bulk import analyze, column_list, read_frame, write_frame
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.schema import roster, scores


def size(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(roster)).scalar_one()


def shown(connection: Connection) -> pl.Series:
    """The ids of the patients that the views show now."""
    listed = sql.SQL("SELECT patient_id FROM nightrounds.patients")
    return read_frame(connection, listed, pl.Schema({"patient_id": pl.String})).to_series()


def any_is_scored(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(scores.select()))))


def refresh(connection: Connection, patients: pl.DataFrame | None) -> None:
    """With None, the views go back to ehr.patients."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds roster"))))
    if patients is None:
        connection.execute(delete(roster))
        return
    raw = driver(connection)
    raw.execute("CREATE TEMP TABLE fresh (LIKE nightrounds.roster) ON COMMIT DROP")
    write_frame(connection, sql.Identifier("pg_temp", "fresh"), patients)
    raw.execute("ANALYZE pg_temp.fresh")
    names = PATIENTS.names[1:]
    statement = query("refresh_roster").format(
        columns=column_list(names), new=column_list(names, "excluded")
    )
    if raw.execute(statement).rowcount > patients.height / 10:
        analyze(connection, roster)
