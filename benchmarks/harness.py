"""What the benchmarks share: a new embedded database, driven through the real command."""

import argparse
import json
import math
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path
from unittest.mock import patch

import polars as pl
import psutil
import psycopg

from scoring.db.connection import connect
from scoring.demo import Habit
from scoring.demo.hospital import generate
from scoring.jobs.demo import add_records
from scoring.jobs.training.records import read_training_records
from scoring.models import MODELS
from scoring.settings import Settings

NIGHTROUNDS = Path(sys.executable).with_name("nightrounds")
LAST_DAY = date(2025, 6, 30)
# Every source that the synthetic hospital has.
TABLES = (
    *("patients", "coverage", "visits", "notes", "claims"),
    *("conditions", "medications", "observations"),
)
# A process starts with its parent's peak memory, so a small one stands between.
_METER = """
import os, sys, time
started = time.perf_counter()
_, status, used = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print(time.perf_counter() - started, used.ru_utime + used.ru_stime, used.ru_maxrss, file=sys.stderr)
sys.exit(status > 0)
"""


@dataclass(frozen=True)
class Done:
    output: str
    notices: str
    seconds: float
    # With Postgres.
    cpu: float
    # Of the largest process, without Postgres.
    gigabytes: float

    def row(self, name):
        figures = {"seconds": self.seconds, "CPU seconds": self.cpu, "GB": self.gigabytes}
        return {"what": name} | {name: f"{value:.2f}" for name, value in figures.items()}


@dataclass(frozen=True)
class Site:
    home: Path

    def __call__(self, *arguments, **settings):
        return self.measure(NIGHTROUNDS, *arguments, **settings)

    def environment(self, **settings):
        own = {
            f"NIGHTROUNDS_{k.upper()}": str(v) for k, v in (settings | {"home": self.home}).items()
        }
        return {k: v for k, v in os.environ.items() if not k.startswith("NIGHTROUNDS_")} | own

    def measure(self, *command, **settings):
        before = self.postgres_cpu()
        done = subprocess.run(
            [sys.executable, "-S", "-c", _METER, *map(str, command)],
            env=self.environment(**settings),
            cwd=self.home,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            sys.exit(f"{command[0]} {command[1]} failed:\n{done.stdout}{done.stderr}")
        notices, _, figures = done.stderr.rstrip().rpartition("\n")
        seconds, cpu, kilobytes = map(float, figures.split())
        cpu += max(0, self.postgres_cpu() - before)
        return Done(done.stdout, notices, seconds, cpu, kilobytes / 1e6)

    def postgres_cpu(self):
        try:
            pid = (self.home / "postgres/data/postmaster.pid").read_text().split()[0]
        except FileNotFoundError:
            return 0
        # Time for the command's backends to end, and be counted with the server's children.
        time.sleep(0.1)
        server = psutil.Process(int(pid))
        while True:
            # A child that ends meanwhile moves its time to the server's count.
            with suppress(psutil.NoSuchProcess):
                return sum(sum(one.cpu_times()[:4]) for one in (server, *server.children()))

    @cached_property
    def url(self):
        return self("db", "url").output.strip()

    def load_synthetic(self, patients, tables, seed=0, last_day=LAST_DAY, habits=()):
        """Gives the hidden truth about each patient."""
        people = []
        with self.connection() as connection:
            for part in generate(patients, seed, last_day, habits):
                add_records(connection, [{name: part.records[name] for name in tables}])
                people.append(part.people.select("patient_id", "birth_date", "frailty", "smoker"))
        self.settle()
        return pl.concat(people)

    def load_whole_record(self, patients, last_day=LAST_DAY):
        """With measurements one to a row, as a hospital has them. Gives the counts in words."""
        self.load_synthetic(patients, TABLES, 1, last_day, [Habit.RESULTS_AS_OBSERVATIONS])
        counts = (self.query(f"SELECT count(*) FROM ehr.{table}").item() for table in TABLES)
        return ", ".join(f"{n:,} {table}" for n, table in zip(counts, TABLES, strict=True))

    def settle(self):
        """So that no upkeep from an earlier step falls into the next one's time."""
        self.execute("VACUUM ANALYZE")
        self.execute("CHECKPOINT")

    def adopt_versions(self, files):
        for file in files:
            self("models", "activate", self("models", "import", file).output.split()[-1])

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
        """Whole, however many there are."""
        no_batches = patch("scoring.jobs.training.records.MOST_VALUES", math.inf)
        with no_batches, self.connection() as connection:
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


@contextmanager
def synthetic_versions(*demo_options):
    """Each model's file, trained on a synthetic hospital of 20,000 patients."""
    with new_site() as site:
        site("demo", "--patients", 20_000, *demo_options)
        for name in MODELS:
            site("models", "export", f"{name}-1-synthetic", f"{name}.zip")
        site("db", "stop")
        yield {name: site.home / f"{name}.zip" for name in MODELS}


@contextmanager
def versions_in(folder):
    """As `synthetic_versions`. With a folder, they are trained once and kept there."""
    with tempfile.TemporaryDirectory() as passing:
        files = {name: Path(folder or passing).resolve() / f"{name}.zip" for name in MODELS}
        if not all(file.exists() for file in files.values()):
            with synthetic_versions() as trained:
                for name, file in files.items():
                    file.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copy(trained[name], file)
        yield files


def hospital_parser(usage, patients):
    """The options of a benchmark on the synthetic hospital."""
    parser = argparse.ArgumentParser(
        description=usage, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--patients", type=int, default=patients, help=f"default: {patients:,}")
    parser.add_argument("--versions", help="a folder that keeps the trained versions between runs")
    return parser


def chosen(parser, parts):
    """The options, and the parts that were named. If none was, all of them."""
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part called {unknown.pop()}")
    return options, [parts[name] for name in options.parts or parts]


def data_folder(usage):
    if len(sys.argv) < 2 or not Path(sys.argv[1]).is_dir():
        sys.exit(usage)
    return Path(sys.argv[1]).resolve()


def show(title, rows):
    """As a Markdown table."""
    if not rows:
        return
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
