"""Whether the mean risk is right: on a real cohort, and under the habits of hospitals' records.

    python benchmarks/follow_up.py DATA_FOLDER

The folder holds community.
"""

import tempfile
from datetime import date
from pathlib import Path

import numpy as np
import polars as pl
from harness import LAST_DAY, data_folder, new_site, show

from scoring.contract.vocabulary.code_sets import CodeSets
from scoring.demo.habits import HABITS
from scoring.demo.hospital import generate
from scoring.demo.people import true_risk
from scoring.jobs.demo import add_records
from scoring.patient.diagnoses import diagnoses_of, first_coded

ENTRY, YEARS, FOLDS = date(2004, 12, 31), 5, 5
MODELS, OUTCOMES = ("exams", "claims"), ("hypertension", "diabetes", "stroke")
SCORES = "SELECT patient_id, outcome, probability, index_date FROM reporting.current_risk"
# As OMOP's observation periods are often made.
TO_LAST_RECORD = """
TRUNCATE ehr.coverage;
INSERT INTO ehr.coverage
SELECT patient_id, min(day), max(day) FROM (
    SELECT patient_id, start_date AS day FROM ehr.claims
    UNION ALL SELECT patient_id, visit_date FROM ehr.visits
    UNION ALL SELECT patient_id, condition_date FROM ehr.conditions
) AS records GROUP BY 1
"""
AS_AT_ENTRY = f"""
DELETE FROM ehr.claims WHERE start_date > '{ENTRY}';
DELETE FROM ehr.visits WHERE visit_date > '{ENTRY}';
DELETE FROM ehr.conditions WHERE condition_date > '{ENTRY}';
UPDATE ehr.patients SET death_date = NULL
"""


def kaplan_meier(days, events, horizon):
    """The share with an event by the horizon. `days` run to the event or the end of follow-up."""
    days = np.minimum(days, horizon + 1)
    at_risk = np.bincount(days, minlength=horizon + 2)[::-1].cumsum()[::-1]
    hazards = np.bincount(days, events, horizon + 2) / at_risk.clip(1)
    return 1 - np.prod(1 - hazards[: horizon + 1])


def scores_at_entry(folder, fold, alteration):
    """For a fifth of the patients, from versions that were trained with those patients gone."""
    in_fold = f"abs(hashtext(patient_id)) % {FOLDS} = {fold}"
    with tempfile.TemporaryDirectory() as exported:
        files = [Path(exported) / f"{model}.zip" for model in MODELS]
        with new_site(folder) as site:
            site.execute(f"DELETE FROM ehr.patients WHERE {in_fold}; {alteration}")
            site("train", *MODELS, "--horizon-years", YEARS, "--activate")
            for file in files:
                site("models", "export", f"{file.stem}-1", file)
        with new_site(folder) as site:
            site.execute(f"DELETE FROM ehr.patients WHERE NOT {in_fold}; {AS_AT_ENTRY}")
            site.adopt_versions(files)
            site("run", *MODELS)
            return site.query(SCORES)


def community(folder, alteration=""):
    scores = pl.concat(scores_at_entry(folder, fold, alteration) for fold in range(FOLDS))
    with new_site(folder) as site:
        records = site.records("claims")
    diagnoses, rows = diagnoses_of(records), []
    for outcome in OUTCOMES:
        followed = (
            scores.filter(outcome=outcome)
            .join(first_coded(diagnoses, getattr(CodeSets(), outcome)), "patient_id", "left")
            .join(records["coverage"], "patient_id")
            .select(
                "probability",
                days=(pl.min_horizontal("coded_on", "end_date") - ENTRY).dt.total_days(),
                event=(pl.col("coded_on") <= pl.col("end_date")).fill_null(False),
            )
        )
        observed = kaplan_meier(followed["days"], followed["event"], round(365.25 * YEARS))
        expected = followed["probability"].mean()
        figures = {"observed": observed, "expected": expected, "ratio": observed / expected}
        rows.append({"outcome": outcome, "patients": followed.height} | figures)
    return rows


def synthetic(habit, seed):
    [part] = generate(20_000, seed, LAST_DAY, [habit])
    with new_site() as site, site.connection() as connection:
        add_records(connection, [part.records])
        site("train", *MODELS, "--activate")
        site("run", *MODELS)
        scores = site.query(SCORES).join(part.people, "patient_id")
    row = {"habit": habit, "seed": str(seed)}
    for outcome in OUTCOMES:
        well = scores.filter(pl.col(f"{outcome}_on") > pl.col("index_date"), outcome=outcome)
        true = well.select(true_risk(outcome, pl.col("index_date"), 3).mean()).item()
        row[outcome] = well["probability"].mean() / true
    return row


if __name__ == "__main__":
    cohort = data_folder(__doc__) / "community"
    show("community, five years from entry", community(cohort))
    show("The same, with coverage that ends at the last record", community(cohort, TO_LAST_RECORD))
    rows = [synthetic(habit, seed) for habit in HABITS for seed in (1, 2)]
    show("Mean predicted risk over the true one, in the synthetic hospital", rows)
