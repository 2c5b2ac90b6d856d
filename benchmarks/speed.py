"""Whole commands beside their peers. Each figure is the median of three tries, taken in turns.

    python benchmarks/speed.py DATA_FOLDER [notes] [patients] [files]

The folder holds mtsamples. MEDSPACY_PYTHON and PYHEALTH_PYTHON name the Python of an
environment that has that package. pandas must be in ours, and psql on the path.
"""

import json
import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from harness import LAST_DAY, data_folder, new_site, show, synthetic_versions

from scoring.demo.hospital import generate
from scoring.models import MODELS
from scoring.models.notes.rules.lexicon import Lexicon

PEERS = Path(__file__).resolve().parent / "peers"
TABLES = ("patients", "coverage", "visits", "notes", "claims")
CHANGE_ONE_IN_100 = """
INSERT INTO ehr.claims (claim_id, patient_id, start_date, paid_amount, diagnosis_codes)
SELECT gen_random_uuid(), patient_id, '2025-07-01', 80, '{J06.9}'
FROM ehr.patients WHERE patient_id LIKE '%00';
UPDATE ehr.visits SET weight_kg = coalesce(weight_kg, 70) + 1 WHERE patient_id LIKE '%00';
UPDATE ehr.notes SET text = text || ' Seen.' WHERE patient_id LIKE '%00'
"""


def compare(title, site, contenders, tries=3):
    """The first is ours."""
    times = {name: [] for name in contenders}
    for _ in range(tries):
        for name, work in contenders.items():
            site.settle()
            times[name].append(work())
    medians = {n: sorted(done, key=lambda d: d.seconds)[tries // 2] for n, done in times.items()}
    ours, *_ = medians.values()
    rows = [
        done.row(name)
        | {
            "its time / ours": f"{done.seconds / ours.seconds:.2f}",
            "its CPU / ours": f"{done.cpu / ours.cpu:.2f}",
        }
        for name, done in medians.items()
    ]
    show(title, rows)
    return medians


def notes(data):
    lexicon = Lexicon.shipped()
    terms = [
        (phrase, term.factor)
        for term in lexicon.terms
        if term.factor not in (None, "age")
        for phrase in lexicon.spell_out(term.phrases)
        if phrase.isascii()
    ]
    with new_site(data / "mtsamples") as site:
        site("train", "notes", "--activate")

        def medspacy():
            done = site.measure(
                os.environ["MEDSPACY_PYTHON"], PEERS / "with_medspacy.py", "given.json"
            )
            seconds = float(done.output.split()[-2])
            return replace(done, seconds=seconds, cpu=seconds)

        for copies, tries in ((1, 3), (10, 1)):
            # No batch holds a note twice, and nothing is kept from one batch to the next.
            site.execute(
                f"INSERT INTO ehr.patients SELECT n || '/' || patient_id "
                f"FROM ehr.patients, generate_series(2, {copies}) n; "
                "INSERT INTO ehr.notes SELECT n || '/' || note_id, n || '/' || patient_id, "
                "note_date, note_type, text "
                f"FROM ehr.notes, generate_series(2, {copies}) n"
            )
            texts = site.query("SELECT text FROM ehr.notes").to_series()
            (site.home / "given.json").write_text(
                json.dumps({"terms": terms, "notes": texts.to_list()})
            )
            title = f"{len(texts):,} notes, {texts.str.len_chars().sum():,} characters"
            ours = partial(site, "run", "notes", "--full")
            compare(title, site, {"run notes --full": ours, "medspaCy": medspacy}, tries)


def floor(site, name, file):
    site.execute("DROP TABLE IF EXISTS floor_scores, floor_fingerprints")
    return site.measure(sys.executable, PEERS / "floor.py", name, site.url, file, site.home)


def prepare_floor(site, name):
    outcomes = f"outcome = ANY('{{{','.join(MODELS[name].outcome_names)}}}')"
    for table, condition in (("scores", outcomes), ("fingerprints", f"model = '{name}'")):
        copy = f"\\copy (SELECT * FROM nightrounds.{table} WHERE {condition}) TO {table} csv"
        site.measure("psql", site.url, "-c", copy)
    table = "patients" if name == "claims" else "visits"
    passes = site.query(
        f"SELECT count(*) FROM ehr.{table} "
        f"WHERE patient_id IN (SELECT patient_id FROM reporting.current_risk WHERE {outcomes})"
    )
    (site.home / "passes").write_text(str(passes.item()))


def patients(data):
    with synthetic_versions() as files, new_site() as site:
        site.load_synthetic(200_000, TABLES, seed=1)
        site.adopt_versions(files.values())
        full = site("run")
        for name in ("claims", "exams"):
            prepare_floor(site, name)
            script = (sys.executable, PEERS / "with_pandas.py", name, site.url, files[name])
            found = compare(
                f"{name}, 200,000 synthetic patients",
                site,
                {
                    f"run {name} --full": partial(site, "run", name, "--full"),
                    "pandas": partial(site.measure, *script),
                    "floor": partial(floor, site, name, files[name]),
                },
            )
            gap = site.query(
                "SELECT max(abs(coalesce(p.probability, 9) - coalesce(r.probability, 9))) "
                "FROM peer_scores p FULL JOIN reporting.current_risk r USING (patient_id, outcome) "
                "WHERE outcome IN (SELECT outcome FROM peer_scores)"
            )
            print(f"\nThe floor without start-up: {float(found['floor'].output):.2f} s.")
            print(f"pandas's probabilities differ from ours by at most {gap.item():.0e}.")

        def night():
            site.execute(CHANGE_ONE_IN_100)
            site.settle()
            return site("run")

        nights = {
            "the first run": lambda: full,
            "1% changed": night,
            "no change": partial(site, "run"),
        }
        compare("All models, 200,000 synthetic patients", site, nights)


def files(data):
    parts = [part.records for part in generate(740_000, 2, LAST_DAY)]
    with new_site() as site:
        for name, rows in (
            ("notes", 10**6),
            ("visits", 10**6),
            ("claims", 10**5),
            ("claims", 10**6),
        ):
            frame = pl.concat(part[name] for part in parts)[:rows]
            codes = pl.selectors.list().list.join(" ")
            frame.with_columns(codes).write_csv(site.home / f"{name}.csv")
            for_psql = frame.with_columns(
                pl.format("{{{}}}", pl.col(c).list.join(",")).alias(c)
                for c in frame.select(pl.selectors.list()).columns
            )
            for_psql.write_csv(site.home / "psql.csv")
            copy = f"\\copy ehr.{name} ({', '.join(frame.columns)}) FROM psql.csv csv header"

            def afresh(work, *arguments, name=name):
                site.execute(f"TRUNCATE ehr.{name}")
                return work(*arguments)

            contenders = {
                "import": partial(afresh, site, "import", f"{name}.csv"),
                "psql's \\copy": partial(afresh, site.measure, "psql", site.url, "-c", copy),
            }
            compare(f"{frame.height:,} rows of {name}", site, contenders)

        peer = (os.environ["PYHEALTH_PYTHON"], PEERS / "with_pyhealth.py", site.home)
        contenders = {
            "ours": partial(site.measure, sys.executable, PEERS / "our_features.py", site.home),
            "PyHealth, with a task": partial(site.measure, *peer, "task"),
            "PyHealth's loader, then Polars": partial(site.measure, *peer, "frame"),
        }
        compare("Features from a file of a million claim lines", site, contenders)


if __name__ == "__main__":
    folder = data_folder(__doc__)
    for part in (notes, patients, files):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(folder)
