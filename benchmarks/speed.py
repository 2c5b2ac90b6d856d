"""Whole commands beside their peers. Each figure is the median of three tries, taken in turns.

    python benchmarks/speed.py DATA_FOLDER [notes] [patients] [files] [sql] [--patients N]

--tries sets another number of tries.

The folder holds mtsamples. MEDSPACY_PYTHON names the Python of an environment that has medspaCy.
pandas must be in ours, and psql on the path.
"""

import json
import os
import runpy
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl
from harness import LAST_DAY, chosen, hospital_parser, new_site, show, versions_in

from scoring.demo.hospital import generate
from scoring.jobs.demo import add_records
from scoring.models.notes.rules.lexicon import Lexicon

PEERS = Path(__file__).resolve().parent / "peers"
FORMATS = runpy.run_path(str(PEERS.parents[1] / "tests/note_formats.py"))["FORMATS"]
# The largest gap between the pandas script's probabilities and ours, and who has only one of them.
AGREEMENT = """
SELECT max(abs(p.probability - r.probability)), count(*),
    count(*) FILTER (WHERE p.probability IS NULL OR r.probability IS NULL) AS unpaired
FROM peer_scores p FULL JOIN nightrounds.scores r USING (patient_id, outcome)
WHERE outcome IN (SELECT outcome FROM peer_scores)
    AND coalesce(p.probability, r.probability) IS NOT NULL
"""
CHANGE_ONE_IN_100 = """
INSERT INTO ehr.claims (claim_id, patient_id, start_date, paid_amount, diagnosis_codes)
SELECT gen_random_uuid(), patient_id, '2025-07-01', 80, '{J06.9}'
FROM ehr.patients WHERE patient_id LIKE '%00';
INSERT INTO ehr.observations
    (observation_id, patient_id, observation_date, code_system, code, value, unit)
SELECT gen_random_uuid(), patient_id, '2025-07-01', 'loinc', '85354-9', '132/84', 'mm[Hg]'
FROM ehr.patients WHERE patient_id LIKE '%00';
UPDATE ehr.notes SET text = text || ' Seen.' WHERE patient_id LIKE '%00'
"""
MANY_ROWS = "SELECT * FROM reporting.current_risk LIMIT 600000"


def compare(title, site, contenders, tries):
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


def in_three_formats(notes):
    """One note in six as RTF, one in six as HTML, and the rest as they are."""
    saved_as = [FORMATS["rtf"], str, str, FORMATS["html"], str, str]
    texts = [saved_as[at % len(saved_as)](text) for at, text in enumerate(notes["text"])]
    return notes.with_columns(text=pl.Series(texts))


def notes(options):
    lexicon = Lexicon.shipped()
    terms = [
        (phrase, term.factor)
        for term in lexicon.terms
        if term.factor not in (None, "age")
        for phrase in lexicon.spell_out(term.phrases)
        if phrase.isascii()
    ]
    with new_site(options.data.resolve() / "mtsamples") as site:
        site("train", "notes", "--activate")
        plain = site.query("SELECT * FROM ehr.notes ORDER BY note_id")
        site.execute("DELETE FROM ehr.notes")
        with site.connection() as connection:
            add_records(connection, [{"notes": in_three_formats(plain)}])

        def medspacy():
            done = site.measure(
                os.environ["MEDSPACY_PYTHON"], PEERS / "with_medspacy.py", "given.json"
            )
            seconds = float(done.output.split()[-2])
            return replace(done, seconds=seconds, cpu=seconds)

        for copies, tries in ((1, options.tries), (10, 1)):
            # No batch holds a note twice, and nothing is kept from one batch to the next.
            site.execute(
                f"INSERT INTO ehr.patients SELECT n || '/' || patient_id "
                f"FROM ehr.patients, generate_series(2, {copies}) n; "
                "INSERT INTO ehr.notes SELECT n || '/' || note_id, n || '/' || patient_id, "
                "note_date, note_type, text "
                f"FROM ehr.notes, generate_series(2, {copies}) n"
            )
            texts = pl.concat([plain["text"]] * copies)
            (site.home / "given.json").write_text(
                json.dumps({"terms": terms, "notes": texts.to_list()})
            )
            title = f"{len(texts):,} notes, {texts.str.len_chars().sum():,} plain characters"
            ours = partial(site, "run", "notes", "--full")
            compare(title, site, {"run notes --full": ours, "medspaCy": medspacy}, tries)


def patients(options):
    with versions_in(options.versions) as files, new_site() as site:
        print(f"\nThe synthetic hospital has {site.load_whole_record(options.patients)}.")
        site.adopt_versions(files.values())
        full = site("run")
        for name in ("claims", "exams"):
            script = (sys.executable, PEERS / "with_pandas", name, site.url, files[name])
            contenders = {
                f"run {name} --full": partial(site, "run", name, "--full"),
                "pandas": partial(site.measure, *script),
            }
            compare(f"The {name} model", site, contenders, options.tries)
            gap, count, unpaired = site.query(AGREEMENT).row(0)
            print(
                f"\nOf {count:,} probabilities, pandas's differ from ours by at most {gap:.0e}, "
                f"and {unpaired:,} are on one side alone."
            )

        def night():
            site.execute(CHANGE_ONE_IN_100)
            site.settle()
            return site("run")

        nights = {
            "the first run": lambda: full,
            "1% changed": night,
            "no change": partial(site, "run"),
        }
        compare("All models", site, nights, options.tries)


def files(options):
    # Five rows for each patient, so a million by default. Notes are the scarcest.
    most = 5 * options.patients
    parts = [part.records for part in generate(round(0.74 * most), 2, LAST_DAY)]
    with new_site() as site:
        for name, rows in (
            ("notes", most),
            ("visits", most),
            ("observations", most),
            ("claims", most // 10),
            ("claims", most),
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
            compare(f"{frame.height:,} rows of {name}", site, contenders, options.tries)


def sql(options):
    with versions_in(options.versions) as files, new_site() as site:
        site.load_whole_record(round(1.5 * options.patients))
        site.adopt_versions(files.values())
        site("run")
        compare_answers(site, options.tries)


def compare_answers(site, tries):
    rows = site.query(f"SELECT count(*) FROM ({MANY_ROWS}) AS answer").item()
    for form, options in (("a table", ()), ("CSV", ("--csv",))):
        contenders = {
            "sql": partial(site, "sql", MANY_ROWS, *options),
            "psql": partial(site.measure, "psql", site.url, "-c", MANY_ROWS, *options),
        }
        compare(f"{rows:,} rows as {form}", site, contenders, tries)


if __name__ == "__main__":
    parser = hospital_parser(__doc__, patients=200_000)
    parser.add_argument("data", type=Path)
    parser.add_argument("--tries", type=int, default=3)
    parts = {"notes": notes, "patients": patients, "files": files, "sql": sql}
    given, wanted = chosen(parser, parts)
    for part in wanted:
        part(given)
