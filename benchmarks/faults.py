"""Runs that are killed, cut off or lose their server at random moments, while the sources change.

    python benchmarks/faults.py [--patients N] [--faults N]

After every tenth fault, a run finishes the work and the views are compared with a rebuild.
It exits with 1 if any row was lost, doubled or stale, or a reader saw half of a patient's results.
"""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, islice

import psycopg
from harness import NIGHTROUNDS, hospital_parser, new_site, versions_in

# In these proportions.
FAULTS = ["cut", "restart", *["kill"] * 10]
SETTINGS = {"batch_megabytes": 0.1}
VIEWS = (
    *("current_risk", "not_scored", "note_scores", "note_mentions", "patient_factors"),
    *("patient_conditions", "care_gaps"),
)
RESULTS = (
    *("scores", "record_scores", "mentions", "passages", "fingerprints"),
    *("conditions", "gaps", "attendance"),
)
CHANGE = """
UPDATE ehr.observations SET value = round(100 + random() * 90)::text
WHERE code = '8480-6' AND random() < 0.2;
UPDATE ehr.conditions SET condition_date = condition_date - 1 WHERE random() < 0.02;
UPDATE ehr.claims SET paid_amount = paid_amount + 50 WHERE random() < 0.1;
UPDATE ehr.notes SET text = 'Denies smoking. ' || left(text, 400) WHERE random() < 0.3
"""
DELETED_SHARES = {"medications": 0.005, "notes": 0.001, "patients": 0.001}
# Deleted rows come back later. Otherwise the losses would add up, and rightly stop the runs.
RETURNING_SHARE = 0.1
MOVE = """
WITH moved AS (DELETE FROM {origin} WHERE random() < {share} RETURNING *)
INSERT INTO {target} SELECT * FROM moved
"""
HALVES = """
SELECT (SELECT count(*) FROM (
    SELECT FROM nightrounds.scores WHERE outcome IN ('hypertension', 'diabetes')
    GROUP BY patient_id HAVING count(*) <> 2 OR count(DISTINCT run_id) > 1
) AS split) + (
    SELECT count(*) FROM nightrounds.mentions m
    LEFT JOIN nightrounds.record_scores s
        ON (s.record_id, s.outcome, s.run_id) = (m.note_id, 'cvd', m.run_id)
    WHERE s.record_id IS NULL
)
"""
DOUBLED = "SELECT count(*) - count(DISTINCT score_id) FROM reporting.risk_history"
WORKING = (
    "SELECT count(*) FROM nightrounds.runs "
    "WHERE run_id > {} AND model = '{}' AND (status <> 'running' OR scored + not_scored > 0)"
)
OURS = "FROM pg_stat_activity WHERE application_name = 'nightrounds'"


def change_sources(site):
    site.execute(CHANGE)
    for table, share in DELETED_SHARES.items():
        source, deleted = f"ehr.{table}", f"public.deleted_{table}"
        site.execute(f"CREATE TABLE IF NOT EXISTS {deleted} (LIKE {source})")
        site.execute(MOVE.format(origin=deleted, target=source, share=RETURNING_SHARE))
        site.execute(MOVE.format(origin=source, target=deleted, share=share))


def crash_server(site):
    """With recovery at the next start."""
    pid_file = site.home / "postgres/data/postmaster.pid"
    pid = pid_file.read_text().split()[0]
    os.kill(int(pid), signal.SIGQUIT)
    # A run that is just starting may start a new server at once, and that writes the file again.
    with suppress(FileNotFoundError):
        while pid_file.read_text().split()[:1] == [pid]:
            time.sleep(0.05)
    site("db", "url")


def strike(site, fault, chance):
    """Gives whether the run was still at work."""
    model = chance.choice(["claims", "exams", "notes"])
    # Each run ends with the patient record.
    step = chance.choice([model, model, "record"])
    last = site.query("SELECT max(run_id) FROM nightrounds.runs").item()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(
        [NIGHTROUNDS, "run", model], env=site.environment(**SETTINGS), **quiet
    ) as run:
        if chance.random() < 0.15:
            time.sleep(chance.uniform(0.5, 1.5))
        else:
            # Most faults are to fall among the writes, and not in start-up.
            while run.poll() is None and not site.query(WORKING.format(last, step)).item():
                time.sleep(0.05)
            time.sleep(chance.uniform(0, 0.4))
        if fault == "kill":
            run.kill()
        elif fault == "cut":
            site.execute(f"SELECT pg_terminate_backend(pid) {OURS}")
        else:
            crash_server(site)
    while site.query(f"SELECT count(*) {OURS}").item():
        time.sleep(0.05)
    return run.returncode != 0


def views(site):
    with psycopg.connect(site.url) as connection:
        rest = "to_jsonb(v) - '{run_id, score_id, scored_at, probability}'::text[]"
        select = "SELECT ({})::text, coalesce((to_jsonb(v) ->> 'probability')::float8, 0) "
        select += "FROM reporting.{} v ORDER BY 1"
        return [row for view in VIEWS for row in connection.execute(select.format(rest, view))]


def differences_from_a_rebuild(site):
    site("run")
    found = views(site)
    site.execute(f"TRUNCATE {', '.join('nightrounds.' + table for table in RESULTS)}")
    site("run")
    rebuilt = views(site)
    pairs = zip(found, rebuilt, strict=False)
    return abs(len(found) - len(rebuilt)) + sum(
        a != b or abs(p - q) > 1e-5 for (a, p), (b, q) in pairs
    )


def main(options):
    chance, counts = random.Random(0), Counter()
    faults = list(islice(cycle(FAULTS), options.faults))
    with versions_in(options.versions) as files, new_site() as site:
        site.load_whole_record(options.patients)
        site.adopt_versions(files.values())
        site("run")
        for number, fault in enumerate(chance.sample(faults, len(faults)), start=1):
            change_sources(site)
            while not strike(site, fault, chance):
                counts["runs that ended before their fault, which was then tried again"] += 1
                change_sources(site)
            counts[fault] += 1
            counts["wrong"] += site.query(HALVES).item() + site.query(DOUBLED).item()
            if number % 10 == 0 or number == len(faults):
                counts["wrong"] += differences_from_a_rebuild(site)
        partial = "status <> 'succeeded' AND scored + not_scored > 0"
        counts["stopped runs that had stored some batches"] = site.query(
            f"SELECT count(*) FROM nightrounds.runs WHERE {partial}"
        ).item()
    for name, count in counts.items():
        print(f"{name}: {count}")
    sys.exit(counts["wrong"] > 0)


if __name__ == "__main__":
    parser = hospital_parser(__doc__, patients=4000)
    parser.add_argument("--faults", type=int, default=120)
    main(parser.parse_args())
