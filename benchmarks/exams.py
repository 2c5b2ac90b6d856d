"""Accuracy of the exams model on Framingham, at six years.

    python benchmarks/exams.py DATA_FOLDER [--all]

The folder holds framingham and nhanes. --all adds the paper's comparisons, for seed 0.
"""

import sys
from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
from harness import data_folder, new_site, show

from scoring.contract.version import TrainingOptions
from scoring.demo.hospital import generate
from scoring.demo.people import true_risk
from scoring.evaluation.metrics import tally
from scoring.jobs.demo import add_records
from scoring.models import MODELS
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import at_most, seeded
from scoring.models.exams.cohort.exams import followed_exams
from scoring.models.exams.cohort.selection import MIN_ONSETS, cohort_of
from scoring.models.exams.cohort.training_set import training_exams
from scoring.models.exams.config import METHODS
from scoring.models.exams.evaluation.baselines import classical
from scoring.models.exams.evaluation.sequence_baselines import sequential
from scoring.models.exams.evaluation.validation import every_fold, on_test_fold
from scoring.models.exams.features import usable
from scoring.models.exams.fitting import fit
from scoring.models.exams.starters import Starters

# The model was tuned on seeds 10 to 12.
SEEDS = (0, 1, 2)
YEARS = 6
FOLLOWED = 150
LABELS = pl.col("hypertension_label", "diabetes_label")


def mean_of_seeds(runs):
    """Each figure and each end of its interval is the mean over the seeds."""
    return [
        {
            name: value if isinstance(value, str) else np.mean([r[name] for r in rows], 0).tolist()
            for name, value in rows[0].items()
        }
        for rows in zip(*runs, strict=True)
    ]


def thinned(exams, random):
    """The paper's setting: 150 training people keep every exam, and the rest keep one."""
    training = exams.filter(pl.col("fold") != TEST_FOLD)
    several = training.filter(pl.col("patient_id").is_duplicated())
    people = several.select("patient_id").unique(maintain_order=True)
    # With fewer onsets the product refuses to train, so such a draw is made again.
    while True:
        chosen = at_most(people, FOLLOWED, random)
        followed = training.join(chosen, "patient_id", "semi", maintain_order="left")
        onsets = followed.group_by("patient_id").agg(LABELS.any()).select(LABELS.sum())
        if min(onsets.row(0)) >= MIN_ONSETS:
            break
    # The folds are dealt anew, so that each has an onset to stop on.
    dealt = (
        followed.group_by("patient_id")
        .agg(LABELS.any())
        .sort("diabetes_label", "hypertension_label", "patient_id")
    )
    dealt = dealt.select("patient_id", fold=1 + pl.int_range(pl.len()) % 4)
    followed = followed.drop("fold").join(dealt, "patient_id", maintain_order="left")
    rest = training.join(chosen, "patient_id", "anti", maintain_order="left")
    single = rest[random.permutation(rest.height)].unique("patient_id", keep="first")
    return followed, single.sort("patient_id").with_columns(pl.when(False).then(LABELS))


def few_shot(framingham, nhanes, seed):
    options = TrainingOptions(horizon_years=YEARS)

    def test(cohort):
        followed, single = thinned(cohort.exams, random)
        tested = cohort.exams.filter(fold=TEST_FOLD)

        def trained_on(*parts):
            return replace(cohort, exams=pl.concat([*parts, tested], how="diagonal_relaxed"))

        for method, config in METHODS.items():
            for suffix, more in (("", []), (", with NHANES", [usable(others, cohort.attributes)])):
                part = trained_on(followed, single, *more)
                yield from on_test_fold(part, fit(part, config).predictor, method + suffix)
        yield from classical(trained_on(followed), thorough=True)
        yield from sequential(trained_on(followed))

    with seeded(seed) as random:
        # As in the paper, there is no starter. exam_starters.py shows what one adds.
        exams, others = (
            training_exams(followed_exams(records, options), records, Starters(YEARS), random)
            for records in (framingham, nhanes)
        )
        others = others.with_columns(fold=TEST_FOLD + 1)
        tested = every_fold(cohort_of(exams, Starters(YEARS), METHODS["paper"]), test)
    rows = {}
    for disease, frame in tested.items():
        for method in frame.columns[6:]:
            # Within each fold, since each has a model with an intercept of its own.
            aurocs = [tally(f, f[method].to_numpy()).auroc() for f in frame.partition_by("fold")]
            rows.setdefault(method, {"method": method})[disease] = float(np.mean(aurocs))
    return list(rows.values())


def synthetic():
    """Trained on one synthetic hospital, whose patients drop out, and tried on another."""
    hospitals = [next(generate(20_000, seed, date(2025, 6, 30))) for seed in (0, 1)]
    with new_site() as site, site.connection() as connection:
        add_records(connection, [hospitals[0].records])
        site("train", "exams", "--activate")
        site.execute(f"TRUNCATE {', '.join(f'ehr.{name}' for name in hospitals[0].records)}")
        add_records(connection, [hospitals[1].records])
        site("run", "exams")
        scores = site.query("SELECT * FROM reporting.current_risk")
    rows = []
    for outcome in MODELS["exams"].outcome_names:
        scored = scores.filter(outcome=outcome).join(hospitals[1].people, "patient_id")
        well = scored.filter(pl.col(f"{outcome}_on") > pl.col("index_date"))
        true = well.select(true_risk(outcome, pl.col("index_date"), 3).mean()).item()
        predicted = well["probability"].mean()
        rows.append(
            {"outcome": outcome, "predicted": predicted, "true": true, "ratio": predicted / true}
        )
    return rows


def main(data):
    with new_site(data / "framingham") as site:
        trained = site("train", "exams", "--horizon-years", YEARS, "--activate")
        runs = [site.evaluate("exams", "--seed", seed) for seed in SEEDS]
        for title in runs[0]:
            show(f"{title}, mean of three seeds", mean_of_seeds([run[title] for run in runs]))
        for title, rows in site.evaluate("exams", "--all").items() if "--all" in sys.argv else ():
            show(f"{title}, seed 0", rows)
        framingham = site.records("exams")
        scores = []
        for _ in ("as imported", "blanked"):
            site("run", "exams", "--accept-loss")
            scores.append(
                site.query(
                    "SELECT probability FROM reporting.current_risk ORDER BY patient_id, outcome"
                )
            )
            site.execute("UPDATE ehr.visits SET ldl_mg_dl = NULL, hdl_mg_dl = NULL")
    with new_site(data / "nhanes") as site:
        nhanes = site.records("exams")
    show("Few-shot AUROC", mean_of_seeds([few_shot(framingham, nhanes, seed) for seed in SEEDS]))
    show("Mean three-year risk in the synthetic hospital", synthetic())
    print(f"\nTraining on Framingham: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB.")
    moved = (scores[0] - scores[1]).to_series().abs().max()
    print(f"Blanking LDL and HDL moves a score by at most {moved:.0e}.")


if __name__ == "__main__":
    main(data_folder(__doc__))
