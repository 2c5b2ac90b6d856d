"""Our copy of a site's own patient list. No view of ours may depend on a table of theirs."""

import polars as pl
from sqlalchemy import Connection, any_, exists, func, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.sources import PATIENTS
from scoring.db.arrays import array_of
from scoring.db.bulk import analyze, read_frame, write_frame
from scoring.db.schema import known_patients, roster, scores
from scoring.db.sources.texts import sendable
from scoring.db.statements import lock_until_commit, temporary_table

# With more than this share of its rows written, the planner's figures for it are out of date.
_ANALYZE_ABOVE = 0.1


def size(connection: Connection) -> int:
    return connection.execute(select(func.count()).select_from(roster)).scalar_one()


def shown(connection: Connection, among: pl.Series | None = None) -> pl.Series:
    """The ids of the patients that the views show now."""
    known = known_patients.c.patient_id
    chosen = select(sendable(connection, PATIENTS["patient_id"], known))
    if among is not None:
        chosen = chosen.where(known == any_(array_of(among.drop_nulls().unique())))
    return read_frame(connection, chosen, pl.Schema({"patient_id": pl.String})).to_series()


def any_is_scored(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(scores.select()))))


def clear(connection: Connection) -> None:
    """The views go back to ehr.patients."""
    lock_until_commit(connection, "roster")
    connection.execute(roster.delete())


def refresh(connection: Connection, patients: pl.DataFrame) -> None:
    """Make the roster hold these patients, writing only the rows that differ."""
    lock_until_commit(connection, "roster")
    fresh = temporary_table(connection, "fresh", roster.columns)
    write_frame(connection, fresh, patients)
    analyze(connection, fresh)

    stays = exists().where(fresh.c.patient_id == roster.c.patient_id)
    connection.execute(roster.delete().where(~stays))
    differing = select(fresh).except_(select(roster))
    new = insert(roster).from_select(roster.columns.keys(), differing)
    updates = {column.name: column for column in new.excluded if column.name != "patient_id"}
    upsert = new.on_conflict_do_update(roster.primary_key, set_=updates)
    written = connection.execute(upsert.execution_options(preserve_rowcount=True)).rowcount
    if written > _ANALYZE_ABOVE * patients.height:
        analyze(connection, roster)
