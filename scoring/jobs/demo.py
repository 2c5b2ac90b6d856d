"""Loading the synthetic hospital."""

from collections import Counter
from collections.abc import Collection
from datetime import date

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import Records
from scoring.contract.progress import Progress, silent
from scoring.contract.sources import CLAIMS, CONDITIONS, MEDICATIONS, NOTES, OBSERVATIONS, VISITS
from scoring.db import bulk, demo
from scoring.db.schema import source_tables
from scoring.demo import Habit
from scoring.demo.hospital import generate
from scoring.demo.omop import as_omop
from scoring.demo.people import ID_PREFIX
from scoring.errors import NightroundsError
from scoring.jobs.imports import CLEAN_DATABASE
from scoring.settings import Settings

# The sources that gain records on the last day.
_EVENTS = (VISITS, NOTES, CLAIMS, CONDITIONS, MEDICATIONS, OBSERVATIONS)


def demo_settings(settings: Settings, omop: bool) -> Settings:
    """The demo never reads a site's own tables."""
    schema = demo.OMOP_SCHEMA if omop else None
    elsewhere = dict.fromkeys(("tuva_schema", "source_database_url"))
    return settings.model_copy(update={"sources": {}, "omop_schema": schema, **elsewhere})


def load_hospital(
    connection: Connection,
    patients: int,
    seed: int,
    last_day: date,
    progress: Progress = silent,
    habits: Collection[Habit] = (),
) -> tuple[Counter[str], list[Records]]:
    """Replace any earlier demo. Gives the rows loaded, and the last day's, which are held back."""
    loaded = Counter[str]()
    held_back: list[Records] = []
    with connection.begin():
        _start_afresh(connection, patients, seed, last_day)
        for part in generate(patients, seed, last_day, habits):
            progress("Loading the hospital", loaded["patients"] / patients)
            earlier, latest = _split_off(part.records, last_day)
            loaded += _write(connection, earlier)
            held_back.append(latest)
        bulk.analyze(connection, *source_tables.values())
    return loaded, held_back


def _split_off(records: Records, day: date) -> tuple[Records, Records]:
    """The records without that day's events, and those events."""
    earlier = dict(records)
    latest = {}
    for source in _EVENTS:
        on_that_day = pl.max_horizontal(source.due) == day
        latest[source.name] = records[source.name].filter(on_that_day)
        earlier[source.name] = records[source.name].remove(on_that_day)
    return earlier, latest


def load_omop_hospital(
    connection: Connection, patients: int, seed: int, last_day: date, habits: Collection[Habit] = ()
) -> Counter[str]:
    """Replace any earlier demo with the same hospital in an OMOP schema."""
    parts = [part.records for part in generate(patients, seed, last_day, habits)]
    records = {name: pl.concat(part[name] for part in parts) for name in parts[0]}
    tables = as_omop(records, last_day)
    with connection.begin():
        _start_afresh(connection, patients, seed, last_day)
        demo.create_omop(connection, tables)
    return Counter({name: frame.height for name, frame in tables.items()})


def _start_afresh(connection: Connection, patients: int, seed: int, last_day: date) -> None:
    demo.lock_for_loading(connection)
    if demo.holds_real_data(connection, ID_PREFIX):
        raise NightroundsError(
            "This database holds real records or models, so the demo will not touch it. "
            f"To run the demo, {CLEAN_DATABASE}."
        )
    demo.start_afresh(connection, patients, seed, last_day)


def add_records(connection: Connection, parts: list[Records]) -> Counter[str]:
    with connection.begin():
        return sum((_write(connection, records) for records in parts), Counter[str]())


def _write(connection: Connection, records: Records) -> Counter[str]:
    for name, frame in records.items():
        bulk.write_frame(connection, source_tables[name], frame)
    return Counter({name: frame.height for name, frame in records.items()})
