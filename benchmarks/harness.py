"""What the benchmarks share: a new embedded database, driven through the real command."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import polars as pl
import psycopg

from scoring.db.connection import connect
from scoring.jobs.train import read_training_records
from scoring.models import MODELS
from scoring.settings import Settings


@dataclass(frozen=True)
class Done:
    output: str
    notices: str
    seconds: float
    # Of the command's own process, without Postgres.
    gigabytes: float


@dataclass(frozen=True)
class Site:
    home: Path

    def __call__(self, *arguments, **settings):
        environment = {k: v for k, v in os.environ.items() if not k.startswith("NIGHTROUNDS_")}
        for name, value in (settings | {"home": self.home}).items():
            environment[f"NIGHTROUNDS_{name.upper()}"] = str(value)
        program = Path(sys.executable).with_name("nightrounds")
        with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as notices:
            started = time.perf_counter()
            process = subprocess.Popen(
                [program, *map(str, arguments)],
                env=environment,
                cwd=self.home,
                stdout=output,
                stderr=notices,
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            output.seek(0), notices.seek(0)
            done = Done(output.read(), notices.read(), seconds, usage.ru_maxrss / 1e6)
        if status:
            sys.exit(f"nightrounds {arguments[0]} failed:\n{done.output}{done.notices}")
        return done

    @property
    def url(self):
        return self("db", "url").output.strip()

    def query(self, sql):
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(sql)
            names = [column.name for column in cursor.description]
            return pl.DataFrame(cursor.fetchall(), names, orient="row", infer_schema_length=None)

    def execute(self, sql):
        with psycopg.connect(self.url, autocommit=True) as connection:
            connection.execute(sql)

    def connection(self):
        return connect(Settings(database_url=self.url))

    def records(self, model):
        with self.connection() as connection:
            return read_training_records(connection, Settings(), MODELS[model])

    def evaluate(self, *arguments):
        """Each table's rows, by its title."""
        [model] = json.loads(self("evaluate", *arguments, "--json").output)
        return {table["title"]: table["rows"] for table in model["tables"]}


@contextmanager
def new_site(*folders):
    with tempfile.TemporaryDirectory() as home:
        site = Site(Path(home))
        try:
            if folders:
                site("import", *folders)
            yield site
        finally:
            site("db", "stop")


def data_folder(usage):
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(usage)
    return Path(sys.argv[1]).resolve()


def show(title, rows):
    """As a Markdown table."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    print(f"\n{title}\n")
    body = ([_cell(row.get(name)) for name in columns] for row in rows)
    for cells in (columns, ["---"] * len(columns), *body):
        print("|", " | ".join(cells), "|", flush=True)


def _cell(value):
    if isinstance(value, list | tuple):
        return "{} ({}–{})".format(*map(_cell, value))
    if isinstance(value, float):
        return f"{value:.4f}" if 0 < abs(value) < 0.1 else f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else str(value or "")
