"""Our copy of a site's own patient list. No view of ours may depend on a table of theirs."""

import polars as pl
from psycopg import sql
from sqlalchemy import Connection, delete, func, select

from scoring.contract.sources import PATIENTS
from scoring.db.bulk import analyze, column_list, write_frame
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.schema import roster


def size(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(roster)).scalar_one()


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
