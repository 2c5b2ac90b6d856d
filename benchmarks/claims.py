"""Accuracy of the claims model, and what training it takes.

    python benchmarks/claims.py DATA_FOLDER [--large]

The folder holds desynpuf and desynpuf-full. --large adds a population of the paper's size.
"""

import sys

import numpy as np
import polars as pl
from harness import data_folder, new_site, show
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingRegressor

from scoring.contract.version import TrainingOptions
from scoring.demo.people import true_risk
from scoring.evaluation.metrics import Tally, estimate
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.evaluation.baselines import baselines
from scoring.models.claims.fitting.fit import fit
from scoring.models.common.seeding import seeded

TABLES = ("patients", "coverage", "claims")


def medicare(data):
    with new_site(data / "desynpuf") as site:
        trained = site("train", "claims", "--horizon-years", 2, "--activate")
        for title, rows in site.evaluate("claims", "--index-date", "2008-12-31").items():
            show(f"desynpuf: {title}", rows)
        site.execute("TRUNCATE ehr.patients, ehr.coverage, ehr.claims")
        site("import", data / "desynpuf-full")
        notices = site("run", "claims").notices
        counts = site.query(
            "SELECT (SELECT count(*) FROM ehr.claims) AS lines, "
            "(SELECT count(*) FROM ehr.patients) AS patients, count(*) AS scored, "
            "(SELECT count(*) FROM reporting.not_scored WHERE outcome = 'stroke') AS with_reason, "
            "min(probability) AS lowest, percentile_cont(0.5) WITHIN GROUP (ORDER BY probability) "
            "AS median, max(probability) AS highest FROM reporting.current_risk"
        )
    show("desynpuf-full, scored by that model", counts.to_dicts())
    print(
        f"\n{notices}\nTraining on desynpuf: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB."
    )


def synthetic():
    with new_site() as site:
        people = site.load_synthetic(200_000, TABLES)
        population = Population.of(site.records("claims"), TrainingOptions())
    enrolment = population.enrolment()
    with seeded(0) as random:
        examples = population.examples(enrolment, 3, random)
        dataset = population.dataset(examples, population.look_back_days(enrolment), random)
        training, test = dataset.split()
        predictor = fit(population, training, population.hyperparameters)

    def truth(part):
        known = part.examples["patient_id", "index_date"].join(
            people, "patient_id", maintain_order="left"
        )
        return known.select(true_risk("stroke", pl.col("index_date"), 3)).to_series().to_numpy()

    # Taught the true risks themselves, with no noise, this shows how much the claims can tell.
    ceiling = HistGradientBoostingRegressor(max_iter=300, random_state=0).fit(
        training.matrix.values.toarray(), logit(truth(training)), training.examples["weight"]
    )
    found = {
        "the true risks": truth(test),
        "boosting taught the true risks": ceiling.predict(test.matrix.values.toarray()),
        "deep network": predictor(test.matrix),
        **dict(baselines(training, test)),
    }
    rows = [
        {"method": name, **estimate(test.examples, np.asarray(ranking), {"AUROC": Tally.auroc})}
        for name, ranking in found.items()
    ]
    show("The synthetic hospital, 200,000 patients, one test fold", rows)


def large():
    with new_site() as site:
        site.load_synthetic(840_000, TABLES)
        lines = site.query("SELECT count(*) FROM ehr.claims").item()
        trained = site("train", "claims")
    print(
        f"\nTraining on {lines:,} claim lines: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB."
    )


if __name__ == "__main__":
    medicare(data_folder(__doc__))
    synthetic()
    if "--large" in sys.argv:
        large()
