"""How often `models compare` finds a difference between two seeds, and a planted fault.

    python benchmarks/verdicts.py [SITE ...]

Each site is the seed of a synthetic hospital. Its exams model is trained with several seeds, and
each pair is compared on the patients whom both left out.
"""

import sys
from itertools import combinations

import numpy as np
import polars as pl
from exam_folds import DEFAULT
from harness import TABLES, new_site, show
from scipy.special import expit, logit

from scoring.contract.version import TrainingOptions
from scoring.evaluation.comparison import compare_group, verdict
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import seeded
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import cohort_of
from scoring.models.exams.cohort.training_set import TrainingSet
from scoring.models.exams.evaluation.validation import on_test_fold
from scoring.models.exams.fitting import fit
from scoring.models.exams.starters import Starters

PATIENTS = 5_000
# The blend was chosen on sites 0 to 9.
SITES = range(10, 20)
SEEDS = range(5)
# What is added to the second version's log odds: a shift, and noise with this standard deviation.
FAULTS = {
    "none": (0, 0),
    "noise 0.5": (0, 0.5),
    "noise 1": (0, 1),
    "noise 2": (0, 2),
    "shift 0.5": (0.5, 0),
    "shift 1": (1, 0),
}


def scores_with(records, seed):
    options = TrainingOptions(seed=seed)
    with seeded(seed) as random:
        starters = Starters.suiting(options)
        exams, _ = TrainingSet.of(records, options, starters, random)
        cohort = cohort_of(exams, starters, DEFAULT)
        predictor = fit(cohort, DEFAULT).predictor
    return pl.concat(
        examples_of(cohort.exams, disease)
        .filter(fold=TEST_FOLD)
        .select("patient_id", "date", "label", "weight", disease=pl.lit(disease))
        .with_columns(risk=risks)
        for _, disease, risks in on_test_fold(cohort, predictor)
    )


def differences(site_seed):
    with new_site() as site:
        site.load_synthetic(PATIENTS, TABLES, site_seed)
        records = site.records("exams")
    random = np.random.default_rng(site_seed)
    for first, second in combinations([scores_with(records, seed) for seed in SEEDS], 2):
        both = first.join(second, on=["patient_id", "date", "disease"], maintain_order="left")
        for own in both.partition_by("disease"):
            for fault, (shift, noise) in FAULTS.items():
                log_odds = logit(own["risk_right"].to_numpy())
                faulty = expit(log_odds + random.normal(shift, noise, own.height))
                paired = own.with_columns(first="risk", second=faulty)
                yield fault, compare_group(paired, "all", "all")


def main():
    sites = [int(site) for site in sys.argv[1:]] or SITES
    verdicts = pl.DataFrame(
        {"fault": fault, "verdict": verdict(difference, "A", "B")}
        for site in sites
        for fault, difference in differences(site)
        if difference.auroc
    )
    counts = verdicts.group_by("fault", maintain_order=True).agg(
        comparisons=pl.len(),
        worse=pl.col("verdict").str.contains("worse").sum(),
        better=pl.col("verdict").str.contains("better").sum(),
    )
    show("The second version's verdicts", counts.to_dicts())


if __name__ == "__main__":
    main()
