"""The mark that keeps the demo's records and real ones in separate databases."""

from datetime import date

from sqlalchemy import Connection, exists, func, insert, select, text, true

from scoring.db import schema


def lock_for_loading(connection: Connection) -> None:
    """Held to the commit, so that an import and the demo cannot both find the database empty."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds load"))))


def is_demo(connection: Connection) -> bool:
    return bool(connection.scalar(select(exists(schema.demo.select()))))


def holds_real_data(connection: Connection, demo_prefix: str) -> bool:
    """Whether there is any record or model that the demo did not make."""
    marked = is_demo(connection)
    real = [
        table.select().where(~table.c.patient_id.startswith(demo_prefix) if marked else true())
        for table in (*schema.source_tables.values(), schema.scores, schema.score_history)
        if "patient_id" in table.c
    ]
    real.append(schema.model_versions.select().where(~schema.model_versions.c.synthetic))
    return any(connection.scalar(select(exists(rows))) for rows in real)


def start_afresh(connection: Connection, patients: int, seed: int, last_day: date) -> None:
    """Remove an earlier demo, and mark the database."""
    kept = (schema.outcomes, schema.source_tables["drug_map"])
    tables = (table.fullname for table in schema.metadata.sorted_tables if table not in kept)
    connection.execute(text(f"TRUNCATE {', '.join(tables)} RESTART IDENTITY"))
    connection.execute(insert(schema.demo).values(patients=patients, seed=seed, last_day=last_day))
