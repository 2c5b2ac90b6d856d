"""The demo's place in a database, and the mark that keeps real records out of it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl
import sqlalchemy as sa
from sqlalchemy import Connection
from sqlalchemy.schema import CreateSchema, DropSchema

from scoring.db import schema
from scoring.db.bulk import analyze, write_frame
from scoring.db.statements import execute_sql, lock_until_commit

OMOP_SCHEMA = "nightrounds_demo_omop"
# Any other column holds whole numbers.
_OMOP_TYPES: dict[object, Any] = {pl.String: sa.Text, pl.Date: sa.Date, pl.Float64: sa.Double}
_OMOP_INDEXED = ("person_id", "note_id", "concept_id", "visit_occurrence_id", "cost_event_id")


def lock_for_loading(connection: Connection) -> None:
    """So that an import and the demo cannot both find the database empty."""
    lock_until_commit(connection, "load")


def is_demo(connection: Connection) -> bool:
    return _any_row(connection, schema.demo.select())


def holds_real_data(connection: Connection, demo_prefix: str) -> bool:
    """Whether there is any record, result or model that the demo did not make."""
    marked = is_demo(connection)
    tables = [table for table in schema.source_tables.values() if "patient_id" in table.c]
    # In OMOP form the demo's ids are plain numbers, so there only its own schema vouches for them.
    omop_demo = marked and sa.inspect(connection).has_schema(OMOP_SCHEMA)
    if not omop_demo:
        tables += [schema.scores, schema.score_history]
    for table in tables:
        real_rows = table.select()
        if marked:
            real_rows = real_rows.where(~table.c.patient_id.startswith(demo_prefix))
        if _any_row(connection, real_rows):
            return True
    versions = schema.model_versions
    return _any_row(connection, versions.select().where(~versions.c.synthetic))


def _any_row(connection: Connection, rows: sa.Select[*tuple[Any, ...]]) -> bool:
    return bool(connection.scalar(sa.select(rows.exists())))


def create_omop(connection: Connection, tables: Mapping[str, pl.DataFrame]) -> None:
    """Store the synthetic hospital as an OMOP schema, with a table for each frame."""
    connection.execute(CreateSchema(OMOP_SCHEMA))
    for name, frame in tables.items():
        table = sa.Table(name, sa.MetaData(), schema=OMOP_SCHEMA)
        for column, kind in frame.schema.items():
            sql_type = _OMOP_TYPES.get(kind.base_type(), sa.BigInteger)
            table.append_column(sa.Column(column, sql_type, index=column in _OMOP_INDEXED))
        table.create(connection)
        write_frame(connection, table, frame)
        analyze(connection, table)


def start_afresh(connection: Connection, patients: int, seed: int, last_day: date) -> None:
    """Remove an earlier demo, and mark the database."""
    if is_demo(connection):
        connection.execute(DropSchema(OMOP_SCHEMA, cascade=True, if_exists=True))
    kept = (
        schema.outcomes,
        *(schema.source_tables[name] for name in ("drug_map", "observation_map")),
    )
    emptied = [table.fullname for table in schema.metadata.sorted_tables if table not in kept]
    execute_sql(connection, f"TRUNCATE {', '.join(emptied)} RESTART IDENTITY")
    connection.execute(schema.demo.insert().values(patients=patients, seed=seed, last_day=last_day))
