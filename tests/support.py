"""Helpers: a test database, the real command, and records written as little text tables."""

import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import cache, cached_property
from itertools import count
from pathlib import Path

import polars as pl
import psycopg
from alembic import command as alembic
from alembic.config import Config
from calling import call
from psycopg.conninfo import make_conninfo

from scoring.contract.frames import schema_of
from scoring.contract.inputs import Input
from scoring.contract.sources import CORRECTIONS, SOURCES, STATEMENTS
from scoring.db.connection import connect
from scoring.db.sources import sources_in_use
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.demo.hospital import generate
from scoring.intake.tables.files import ImportOptions
from scoring.jobs.demo import add_records
from scoring.jobs.imports import import_files
from scoring.jobs.nightly.run import RunOptions, run
from scoring.settings import Settings

ROOT = Path(__file__).parents[1]
# Fixed and past, so that the synthetic hospital is the same on any day.
TODAY = date(2025, 6, 30)
ALL_SOURCES = SOURCES | {"corrections": CORRECTIONS, "statements": STATEMENTS}
_numbers = count()


class Database:
    def __init__(self, server_url, name):
        self.server_url, self.name = server_url, name
        self.url = make_conninfo(server_url, dbname=name)
        self.settings = Settings(database_url=self.url)
        self._stack = ExitStack()

    @cached_property
    def connection(self):
        return self._stack.enter_context(connect(self.settings))

    def close(self):
        self._stack.close()
        self.__dict__.pop("connection", None)

    def copy(self):
        self.close()
        return new_database(self.server_url, self.name)

    @contextmanager
    def login(self, *grants):
        """This database as a new role sees it. A grant is what stands between GRANT and TO."""
        name, other = _new_name(), Database(self.server_url, self.name)
        self.rows(f"CREATE ROLE {name} LOGIN PASSWORD '{name}'; GRANT {name} TO current_user")
        try:
            self.rows("; ".join(f"GRANT {grant} TO {name}" for grant in grants))
            other.url = make_conninfo(self.url, user=name, password=name)
            other.settings = self.settings
            other.configure(database_url=other.url)
            yield other
        finally:
            other.close()
            self.rows(f"DROP OWNED BY {name}; DROP ROLE {name}")

    def write(self, table, frame):
        statement = f"COPY {table} FROM STDIN (FORMAT csv, HEADER)"
        with psycopg.connect(self.url) as connection, connection.cursor().copy(statement) as copy:
            copy.write(frame.write_csv())

    def replace_records(self, records):
        personal = (name for name, source in SOURCES.items() if "patient_id" in source.names)
        self.rows(f"TRUNCATE {', '.join(f'ehr.{name}' for name in personal)}")
        add_records(self.connection, [records])

    def rows(self, query, *parameters):
        """On a connection apart from the product's, so only committed rows show."""
        with psycopg.connect(self.url, autocommit=True) as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description is not None else None

    def value(self, query, *parameters):
        [(value,)] = self.rows(query, *parameters)
        return value

    def run(self, *models, **options):
        """Each model's run, by name."""
        summary = run(self.connection, self.settings, models, RunOptions(**options))
        assert summary.failed == {}
        return {done.model: done for done in summary.done}

    def load(self, *paths, **options):
        return import_files(self.connection, self.settings, list(paths), ImportOptions(**options))

    def configure(self, **settings):
        """A change of sources is taken to be meant."""
        self.settings = Settings(**self.settings.model_dump(exclude_unset=True) | settings)
        if {"sources", "omop_schema", "tuva_schema", "source_database_url"} & set(settings):
            with self.connection.begin():
                sources_in_use.store(self.connection, self.settings)

    def command(self, *arguments, **others):
        """In this process, which saves the seconds that the libraries take to load."""
        return call(*arguments, on=self, **others)

    def launch(self, *arguments, **others):
        return command(*arguments, NIGHTROUNDS_DATABASE_URL=self.url, **others)


def read_sources(database):
    """Every source, whole, as training would read it."""
    relations = Relations(database.connection, database.settings)
    with snapshot(relations, SOURCES.values(), TODAY) as sources:
        return sources.records(Input(source, source.names) for source in SOURCES.values())


def _new_name():
    return f"nightrounds_test_{os.getpid()}_{next(_numbers)}"


@contextmanager
def new_database(server_url, template="template0", options=""):
    database = Database(server_url, _new_name())
    with psycopg.connect(server_url, autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {database.name} TEMPLATE {template} {options}")
        try:
            yield database
        finally:
            database.close()
            # WITH (FORCE) would need a superuser whenever autovacuum is at work.
            admin.execute(
                "SELECT pg_terminate_backend(pid) FROM pg_stat_activity "
                "WHERE datname = %s AND usename = current_user",
                [database.name],
            )
            admin.execute(f"DROP DATABASE {database.name}")


def until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found


@contextmanager
def started(*arguments, cwd=None, **environment):
    """The command in the background, with its standard error to read."""
    with subprocess.Popen(
        [Path(sys.executable).with_name("nightrounds"), *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=cwd,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def command(*arguments, program="nightrounds", cwd=None, **environment):
    return subprocess.run(
        [Path(sys.executable).with_name(program), *map(str, arguments)],
        env=os.environ | {name: str(value) for name, value in environment.items()},
        cwd=cwd,
        capture_output=True,
        text=True,
    )


def refusal(done, status=1):
    """The message of a command that failed as it should: briefly, and with no traceback."""
    assert done.returncode == status
    assert "Traceback" not in done.stderr
    assert "Unexpected" not in done.stderr
    assert max(map(len, done.stderr.splitlines()), default=0) < 500
    return done.stdout + done.stderr


def hospital(patients, seed, last_day=TODAY):
    part = _generated(patients, seed, last_day)
    # A test may put other frames in its dictionary.
    return replace(part, records=dict(part.records))


@cache
def _generated(patients, seed, last_day):
    [part] = generate(patients, seed, last_day)
    return part


def migrate_to(database, revision):
    config = Config(attributes={"connection": database.connection})
    config.set_main_option("script_location", str(ROOT / "migrations"))
    with database.connection.begin():
        alembic.upgrade(config, revision)


def whole(records):
    """Records with every table and every column, as the database would give them."""
    return {
        name: pl.concat(
            [schema_of(source, source.names).to_frame(), records.get(name, pl.DataFrame())],
            how="diagonal_relaxed",
        )
        for name, source in ALL_SOURCES.items()
    }


def tables(**texts):
    """Records from text tables, whose cells are separated by bars."""
    records = {}
    for name, text in texts.items():
        header, *rows = (
            [c.strip() or None for c in r.split("|")] for r in text.strip().split("\n")
        )
        frame = pl.DataFrame(rows, schema=dict.fromkeys(header, pl.String), orient="row")
        schema = schema_of(ALL_SOURCES[name], header)
        records[name] = frame.select(_typed(column, kind) for column, kind in schema.items())
    records = whole(records)
    records["claims"] = records["claims"].with_columns(
        pl.col("status").fill_null("paid"),
        pl.col("claim_id").fill_null(pl.int_range(pl.len()).cast(pl.String)),
    )
    return records


def _typed(name, kind):
    column = pl.col(name)
    if kind == pl.List:
        return column.str.split(" ")
    if kind == pl.Date:
        return column.str.to_date("%Y-%m-%d")
    return column == "true" if kind == pl.Boolean else column.cast(kind)


def notes(texts):
    ids = [str(number) for number in range(len(texts))]
    frame = pl.DataFrame({"note_id": ids, "patient_id": ids, "text": texts})
    return {"notes": frame.with_columns(note_date=date(2020, 1, 1))}


def add_notes(database, texts):
    records = notes(texts)
    add_records(database.connection, [records | {"patients": records["notes"][["patient_id"]]}])
