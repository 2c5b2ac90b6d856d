"""The demo's place in a database, and the mark that keeps real records out of it."""

from collections.abc import Mapping
from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import (
    BigInteger,
    Column,
    Connection,
    Date,
    Double,
    MetaData,
    Table,
    Text,
    exists,
    func,
    insert,
    inspect,
    select,
    text,
    true,
)
from sqlalchemy.schema import CreateSchema, DropSchema

from scoring.db import schema
from scoring.db.bulk import analyze, identifier, write_frame

OMOP_SCHEMA = "nightrounds_demo_omop"
_TYPES: dict[object, Any] = {pl.String: Text, pl.Date: Date, pl.Float64: Double}
_INDEXED = ("person_id", "note_id", "concept_id", "visit_occurrence_id", "cost_event_id")


def lock_for_loading(connection: Connection) -> None:
    """Held to the commit, so that an import and the demo cannot both find the database empty."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds load"))))


def is_demo(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(schema.demo.select()))))


def holds_real_data(connection: Connection, demo_prefix: str) -> bool:
    """Whether there is any record, result or model that the demo did not make."""
    marked = is_demo(connection)
    real = [
        table.select().where(~table.c.patient_id.startswith(demo_prefix) if marked else true())
        for table in schema.source_tables.values()
        if "patient_id" in table.c
    ]
    # In OMOP form the demo's ids are plain numbers, so there only its own schema vouches for them.
    if not (marked and inspect(connection).has_schema(OMOP_SCHEMA)):
        results = (schema.scores, schema.score_history)
        real += [
            t.select().where(~t.c.patient_id.startswith(demo_prefix) if marked else true())
            for t in results
        ]
    real.append(schema.model_versions.select().where(~schema.model_versions.c.synthetic))
    return any(connection.scalar(select(exists(rows))) for rows in real)


def create_omop(connection: Connection, tables: Mapping[str, pl.DataFrame]) -> None:
    connection.execute(CreateSchema(OMOP_SCHEMA))
    for name, frame in tables.items():
        columns = (
            Column(c, _TYPES.get(kind.base_type(), BigInteger), index=c in _INDEXED)
            for c, kind in frame.schema.items()
        )
        table = Table(name, MetaData(), *columns, schema=OMOP_SCHEMA)
        table.create(connection)
        write_frame(connection, identifier(table), frame)
        analyze(connection, table)


def start_afresh(connection: Connection, patients: int, seed: int, last_day: date) -> None:
    """Remove an earlier demo, and mark the database."""
    if is_demo(connection):
        connection.execute(DropSchema(OMOP_SCHEMA, cascade=True, if_exists=True))
    kept = (schema.outcomes, schema.source_tables["drug_map"])
    tables = (table.fullname for table in schema.metadata.sorted_tables if table not in kept)
    connection.execute(text(f"TRUNCATE {', '.join(tables)} RESTART IDENTITY"))
    connection.execute(insert(schema.demo).values(patients=patients, seed=seed, last_day=last_day))
