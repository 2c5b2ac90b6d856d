"""A population of the paper's size, a tenth of it, and the views with a year of history.

    python benchmarks/scale.py [sizes] [memory] [import] [--patients N] [--home FOLDER]

All of it is synthetic. At the default size it needs about 40 GB of disk.

`memory` measures the commands that read a whole site, at one size. With --home it uses the hospital
in that NIGHTROUNDS_HOME, and loads one there first if there is none. --only names some commands.
"""

import statistics
import sys
import tempfile
import time
from contextlib import nullcontext
from datetime import date
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import psycopg
from harness import LAST_DAY, Site, chosen, hospital_parser, new_site, show, versions_in
from speed import CHANGE_ONE_IN_100

from scoring.demo.hospital import generate
from scoring.jobs.nightly.run import RunOptions, run
from scoring.jobs.nightly.workers import Workers
from scoring.models import MODELS
from scoring.settings import Settings

EXAMPLES = Path(__file__).resolve().parents[1] / "sql/examples"
PATIENT_VIEWS = """
SELECT table_name FROM information_schema.columns
WHERE table_schema = 'reporting' AND column_name = 'patient_id' ORDER BY 1
"""
VERSIONS = """
SELECT model_version FROM nightrounds.model_versions WHERE model = '{}' ORDER BY trained_at
"""
BUSY_PATIENT = """
INSERT INTO ehr.claims
    (claim_id, patient_id, start_date, paid_amount, diagnosis_system, diagnosis_codes)
SELECT 'busy ' || n, 'demo-0000002', current_date - n % 1000, n % 300,
    'icd10cm', '{E11.9, J06.9, M54.5}'
FROM generate_series(1, 100000) AS n
"""
# Each score changed every other month.
A_YEAR_OF_HISTORY = """
INSERT INTO nightrounds.score_history (
    score_id, patient_id, outcome, probability, category, category_label, index_date, reasons,
    model_version, run_id, scored_at, replaced_at, previous_category, cause
)
SELECT -6 * score_id - n, patient_id, outcome, probability, category, category_label, index_date,
    reasons, model_version, run_id,
    scored_at - n * interval '2 months', scored_at - (n - 1) * interval '2 months',
    greatest(1, category - n % 2), 'records'
FROM generate_series(6, 1, -1) AS n, nightrounds.scores WHERE probability IS NOT NULL;
UPDATE nightrounds.scores SET previous_category = greatest(1, category - 1) WHERE score_id % 50 = 0
"""
COMMANDS = (
    "check",
    "train claims",
    "train exams",
    "train notes",
    "evaluate --past-scores",
    "report",
    "export patient_risk",
    "explain demo-0000002",
    "extract note.txt",
    "status",
)
# In an order in which each has what it needs.
READING_THE_SITE = (
    "check",
    *(f"train {name} --activate" for name in MODELS),
    *(f"recalibrate {name}" for name in ("exams", "claims")),
    *(f"evaluate {{{name}}}" for name in MODELS),
    *(f"models compare {{old_{name}}} {{{name}}}" for name in ("exams", "claims")),
    *(f"evaluate {name}" for name in MODELS),
    "run notes",
    "evaluate --past-scores",
    "report",
    "corrections export {folder}",
)


def commands(site, title):
    (site.home / "note.txt").write_text("A 61-year-old smoker with hypertension. Denies diabetes.")
    rows = [site(*line.split()).row(line) for line in COMMANDS]
    old, new = site.query(VERSIONS.format("claims")).to_series()
    for line in (f"evaluate {new}", f"models compare {old} {new}"):
        rows.append(site(*line.split()).row(line))
    show(title, rows)


def serial_share(site):
    """A full run of claims in this process: the time outside its batches, and the CPU in them."""
    each, marks = Workers.each, []

    def mark():
        marks.append((time.perf_counter(), time.process_time(), site.postgres_cpu()))

    def timed(*arguments):
        mark()
        yield from each(*arguments)
        mark()

    with patch.object(Workers, "each", timed), site.connection() as connection:
        MODELS["claims"].scorer_class()
        mark()
        run(connection, Settings(database_url=site.url), ["claims"], RunOptions(full=True))
        mark()
    # The patient record follows the model. It has no batches here, so all its time is serial.
    start, first, last, *_, end = np.array(marks)
    inside = last - first
    seconds, ours, postgres = end - start - inside
    print(
        f"\nrun claims --full spends {seconds:.1f} s outside the batches, with {ours:.1f} CPU "
        f"seconds of ours and {postgres:.1f} of Postgres's. In them, it spends {inside[1]:.1f} of "
        f"ours and {inside[2]:.1f} of Postgres's."
    )


def views(site, patients):
    site.execute(A_YEAR_OF_HISTORY)
    site.settle()
    with psycopg.connect(site.url, autocommit=True, prepare_threshold=None) as connection:

        def timed(query):
            started = time.perf_counter()
            connection.execute(query).fetchall()
            return 1000 * (time.perf_counter() - started)

        lookups = {
            view: [
                timed(f"SELECT * FROM reporting.{view} WHERE patient_id = 'demo-{n:07}'")
                for n in range(7, patients, patients // 20)
            ]
            for view in site.query(PATIENT_VIEWS).to_series()
        }
        examples = {
            path.stem: [timed(path.read_text()) for _ in range(3)]
            for path in sorted(EXAMPLES.iterdir())
        }
    history = site.query("SELECT count(*) FROM nightrounds.score_history").item()
    rows = [
        {
            "query": name,
            "median ms": f"{statistics.median(times):.1f}",
            "slowest": f"{max(times):.1f}",
        }
        for name, times in (lookups | examples).items()
    ]
    show(f"{patients:,} patients, {history:,} past scores", rows)


def sizes(options):
    with versions_in(options.versions) as files:
        for patients in (options.patients // 10, options.patients):
            with new_site() as site:
                counts = site.load_whole_record(patients, last_day=date.today())
                site.adopt_versions(files.values())
                rows = [site("run").row("the first run")]
                site.settle()
                rows.append(site("run").row("no change"))
                site.execute(CHANGE_ONE_IN_100)
                site.settle()
                rows.append(site("run").row("1% changed"))
                site.execute(BUSY_PATIENT)
                rows.append(site("run").row("a patient with 100,000 more claims"))
                show(counts, rows)
                site.execute("DELETE FROM ehr.claims WHERE claim_id LIKE 'busy %'")
                site("run", "--accept-loss")
                commands(site, "Other commands there")
                if patients == options.patients:
                    serial_share(site)
                    views(site, patients)


def last_two_versions(site):
    """Under "claims" and "old_claims", and so on. A model's only version stands for both."""
    found = {}
    for model in MODELS:
        names = site.query(VERSIONS.format(model)).to_series().tail(2).to_list() or [""]
        found |= {model: names[-1], f"old_{model}": names[0]}
    return found


def memory(options):
    with nullcontext(Site(Path(options.home).resolve())) if options.home else new_site() as site:
        site.home.mkdir(parents=True, exist_ok=True)
        site("migrate")
        if not site.query("SELECT count(*) FROM ehr.patients").item():
            print(site.load_whole_record(options.patients, last_day=date.today()))
        patients = site.query("SELECT count(*) FROM ehr.patients").item()
        rows = []
        with tempfile.TemporaryDirectory() as folder:
            for line in READING_THE_SITE:
                command = line.format(**last_two_versions(site), folder=folder)
                if command.startswith(tuple(options.only or [""])):
                    rows.append(site(*command.split()).row(command.replace(folder, "FOLDER")))
                    print(rows[-1], file=sys.stderr)
        show(f"{patients:,} patients", rows)


def large_import(options):
    """5 GB at the default size."""
    [part] = generate(20_000, 0, LAST_DAY)
    notes = part.records["notes"].with_columns(pl.col("text").repeat_by(8).list.join("\n"))
    with new_site() as site:
        with (site.home / "notes.csv").open("wb") as file:
            while file.tell() < 6000 * options.patients:
                own = pl.format("{}/{}", "note_id", pl.lit(file.tell()))
                notes.with_columns(note_id=own).write_csv(file, include_header=not file.tell())
        size = (site.home / "notes.csv").stat().st_size
        show(f"A file of {size / 1e9:.1f} GB", [site("import", "notes.csv").row("import")])


if __name__ == "__main__":
    parser = hospital_parser(__doc__, patients=840_000)
    parser.add_argument("--home", help="for memory: a folder that keeps the hospital between runs")
    parser.add_argument("--only", nargs="+", help="for memory: how the commands to measure begin")
    given, wanted = chosen(parser, {"sizes": sizes, "memory": memory, "import": large_import})
    for part in wanted:
        part(given)
