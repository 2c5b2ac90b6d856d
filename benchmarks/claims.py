"""Accuracy of the claims model, and what training it takes.

    python benchmarks/claims.py DATA_FOLDER [community] [curve] [medicare] [synthetic] [large]

The folder holds community, desynpuf and desynpuf-full. With no part named, all but `large` are
run. That one trains on a population of the paper's size.
"""

import json
import sys
from contextlib import ExitStack
from dataclasses import replace
from datetime import date
from unittest.mock import patch

import numpy as np
import polars as pl
from harness import data_folder, new_site, show
from scipy.special import logit
from sklearn.ensemble import HistGradientBoostingRegressor

from scoring.contract.version import TrainingOptions
from scoring.demo.people import true_risk
from scoring.evaluation.metrics import Tally, estimate, tally
from scoring.jobs.training.monitoring import as_of
from scoring.jobs.training.rates import score_in_memory, with_rates
from scoring.models.claims import MODEL, STROKE
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.evaluation.baselines import baselines
from scoring.models.claims.fitting.fit import fit, starter_for
from scoring.models.common.folds import FOLDS, deal_folds
from scoring.models.common.seeding import seeded

TABLES = ("patients", "coverage", "claims", "conditions", "medications", "visits", "observations")
# The design was chosen on seed 0.
SEED = 1
ENTRY = date(2004, 12, 31)
HEART_FAILURE = {"heart_failure": {"title": "Heart failure", "codes": {"icd10cm": ["I50"]}}}
ONSETS = (0, 10, 30, 100, None)


def community(data):
    with new_site(data / "community") as site:
        settings = {"horizon_years": 5, "seed": SEED, "outcomes": json.dumps(HEART_FAILURE)}
        done = site("evaluate", "claims", "--index-date", ENTRY, "--json", **settings)
    [model] = json.loads(done.output)
    for table in model["tables"]:
        show(f"community: {table['title']}. {table['note']}", table["rows"])


def curve(data):
    """Whole trainings on ever more patients, each scoring another fold's patients at entry."""
    with new_site(data / "community") as site:
        records = site.records("claims")
    options = TrainingOptions(horizon_years=5, seed=SEED)
    population = Population.of(records, options)
    random = np.random.default_rng(SEED)
    known = population.known(STROKE, population.timeline.training_years(), 5, random)
    having = known.group_by("patient_id").agg(pl.col("label").any())
    people = records["patients"].select("patient_id").join(having, "patient_id", "left")
    people = deal_folds(people.fill_null(False), ["label"], random).sort("patient_id")
    people = people.sample(fraction=1, shuffle=True, seed=SEED)
    judged = population.known(STROKE, [Enrolment(ENTRY, ENTRY)], 5, random)
    judged = judged.filter(pl.col("age").is_between(55, 85, closed="left"))
    at_entry = as_of(records, ENTRY)

    def tested(onsets, with_starter, fold):
        chosen = people.remove(fold=fold)
        if onsets:
            chosen = chosen.filter(pl.col("label").cum_sum() <= onsets)
        elif onsets == 0:
            chosen = chosen.join(population.onsets[STROKE.name], "patient_id", "anti").head(3000)
        theirs = {
            name: rows.join(chosen, "patient_id", "semi") if "patient_id" in rows else rows
            for name, rows in records.items()
        }
        with ExitStack() as stack:
            if not with_starter:
                stack.enter_context(
                    patch("scoring.models.claims.train.starter_for", lambda *_: None)
                )
                # Or there would be nothing to compare with below 30 onsets.
                stack.enter_context(patch.object(Study, "require_enough"))
            artifact = MODEL.train(theirs, options)
        artifact = replace(artifact, card=with_rates(MODEL, artifact, theirs))
        test = judged.join(people.filter(fold=fold), "patient_id", "semi")
        scores = score_in_memory(MODEL, MODEL.load(artifact), at_entry, test["patient_id"])
        # A version gives no score far outside the ages that it saw. Those get its mean.
        test = test.join(scores["patient_id", "probability"], "patient_id", "left")
        test = test.with_columns(pl.col("probability").fill_null(strategy="mean"))
        return test.with_columns(fold=fold, starter=bool(artifact.card.starters))

    rows = []
    for onsets in ONSETS:
        for with_starter in (True, False) if onsets != 0 else (True,):
            folds = [tested(onsets, with_starter, fold) for fold in range(FOLDS)]
            aurocs = [tally(one, one["probability"].to_numpy()).auroc() for one in folds]
            both = pl.concat(folds)
            found = tally(both, both["probability"].to_numpy())
            rows.append(
                {
                    "onsets": "all" if onsets is None else str(onsets),
                    "training": "with the starter" if with_starter else "from nothing",
                    "mean AUROC": float(np.mean(aurocs)),
                    "Brier": found.brier(),
                    "observed/expected": found.observed_over_expected(),
                    "folds served by the starter": str(sum(one["starter"][0] for one in folds)),
                }
            )
    show("community: stroke within five years of entry, at ages 55 to 84", rows)


def medicare(data):
    with new_site(data / "desynpuf") as site:
        trained = site("train", "claims", "--horizon-years", 2, "--activate")
        for title, rows in site.evaluate(
            "claims", "--index-date", "2008-12-31", "--seed", SEED
        ).items():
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


def synthetic(_):
    with new_site() as site:
        people = site.load_synthetic(50_000, TABLES)
        population = Population.of(site.records("claims"), TrainingOptions())
    options = population.options
    with seeded(SEED) as random:
        examples = population.examples(STROKE, population.timeline.training_years(), 3, random)
        look_back_days = population.timeline.look_back_days()
        dataset = population.dataset(deal_folds(examples, ["label"], random), look_back_days)
        training, test = dataset.split()
        starter = starter_for(STROKE, options)
        predictor = fit(STROKE, options, training, population.hyperparameters, starter).predictor

    def truth(part):
        known = part.examples["patient_id", "index_date"].join(
            people, "patient_id", maintain_order="left"
        )
        return known.select(true_risk("stroke", pl.col("index_date"), 3)).to_series().to_numpy()

    # Taught the true risks themselves, with no noise, this shows how much the records can tell.
    ceiling = HistGradientBoostingRegressor(max_iter=300, random_state=0).fit(
        training.matrix.values.toarray(), logit(truth(training)), training.examples["weight"]
    )
    found = {
        "the true risks": truth(test),
        "boosting taught the true risks": ceiling.predict(test.matrix.values.toarray()),
        "default": predictor(test.matrix),
        **dict(baselines(training, test, STROKE)),
    }
    rows = [
        {"method": name, **estimate(test.examples, np.asarray(ranking), {"AUROC": Tally.auroc})}
        for name, ranking in found.items()
    ]
    show("The synthetic hospital, 50,000 patients, one test fold", rows)


def large(_):
    with new_site() as site:
        site.load_synthetic(840_000, TABLES)
        lines = site.query("SELECT count(*) FROM ehr.claims").item()
        trained = site("train", "claims")
    print(
        f"\nTraining on {lines:,} claim lines: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB."
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (community, curve, medicare, synthetic, large)}
    folder = data_folder(__doc__)
    for name in sys.argv[2:] or list(parts)[:-1]:
        parts[name](folder)
