"""The learning curve of hypertension and diabetes, with a starter and without.

    python benchmarks/exam_curve.py DATA_FOLDER [10] [30] [100] [all]

The folder holds community and framingham. The numbers choose how many onsets a site has.
"""

import sys
from dataclasses import replace

import numpy as np
import polars as pl
from exam_folds import DEFAULT, HORIZONS, SEED, Folds, records_of
from harness import data_folder, show
from scipy.special import expit

from scoring.contract.version import TrainingOptions
from scoring.evaluation.gate import withheld
from scoring.evaluation.metrics import tally
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.folds import FOLDS, TEST_FOLD, deal_folds, rotated
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import cohort_of
from scoring.models.exams.evaluation.validation import on_test_fold, on_test_patients
from scoring.models.exams.features import ATTRIBUTES, usable
from scoring.models.exams.fitting import fit
from scoring.models.exams.starters import Starters

# How many sites are drawn for each test fold, by their onsets. Small ones vary most.
DRAWS = {"10": 4, "30": 2, "100": 1, "all": 1}


def small_site(exams, disease, onsets, random):
    """Patients in random order, until so many have had an onset after a usable exam."""
    measured = usable(exams, list(ATTRIBUTES)).filter(f"{disease}_label")["patient_id"]
    patients = exams.select("patient_id").unique(maintain_order=True)
    patients = patients.with_columns(onset=pl.col("patient_id").is_in(measured.implode()))
    if onsets != "all":
        patients = patients[random.permutation(patients.height)]
        patients = patients.filter(pl.col("onset").cum_sum() <= int(onsets))
    site = exams.join(patients, on="patient_id", how="semi", maintain_order="left")
    return deal_folds(site.drop("fold"), [f"{disease}_label"], random)


def scored(others, cohort, fitted):
    """The other patients' examples, with their `risk` by the site's model."""
    [disease] = cohort.diseases
    exams = fitted.predictor.readable(others)
    exams = exams.with_columns(pl.when("usable").then(pl.col(f"{disease}_label")))
    [(_, _, risks)] = on_test_fold(replace(cohort, exams=exams), fitted.predictor)
    return examples_of(exams, disease).with_columns(risk=risks)


def what_serves(cohort, fitted, is_allowed):
    """As `train` decides it: "own", "starter" or "nothing"."""
    [disease] = cohort.diseases
    state = fitted.predictor.state
    card = assemble_artifact(
        TrainingOptions(),
        state=state,
        network=fitted.predictor.network,
        tested=on_test_patients(cohort, fitted, DEFAULT) if is_allowed else {},
        cut_points={disease: DISEASES[disease].cut_points},
        distributions={},
        split=Split.by_fold(cohort.exams),
        remarks=[],
        untrained={} if is_allowed else {disease: "Too few outcomes."},
        starters=[cohort.starters.offer(disease, cohort.exams)],
        built_on_starters=state.built_on_starters,
    ).card
    if disease in card.untrained or disease in withheld(card):
        return "nothing"
    return "starter" if disease in card.starters else "own"


def judged(site, others, disease, starters):
    """Both models are fitted even where `train` would refuse, and read the same attributes."""
    allowed = cohort_of(site, starters, DEFAULT)
    warm = replace(allowed, diseases=[disease])
    cold = replace(warm, starters=Starters(starters.years))
    fitted = fit(warm, DEFAULT)
    serving = what_serves(warm, fitted, disease in allowed.diseases)
    by_starter = others.select("patient_id", "date", starter=f"{disease}_starter")
    rows = scored(others, warm, fitted).join(
        by_starter, on=["patient_id", "date"], maintain_order="left"
    )
    # As in `train`, one whom the starter cannot score has the mean risk.
    rate = np.average(rows["label"], weights=rows["weight"])
    alone = tally(rows, np.nan_to_num(expit(rows["starter"].to_numpy()), nan=rate))
    own = tally(rows, rows["risk"].to_numpy())
    from_nothing = scored(others, cold, fit(cold, DEFAULT))["risk"].to_numpy()
    return {
        "starter alone": alone.auroc(),
        "from nothing": tally(rows, from_nothing).auroc(),
        "from the starter": own.auroc(),
        "as served": {"own": own.auroc(), "starter": alone.auroc()}.get(serving),
        "the site's own serves": float(serving == "own"),
        "nothing serves": float(serving == "nothing"),
        "its observed/expected": own.observed_over_expected(),
    }


def learning_curve(folds, sizes):
    """Means over the sites that are drawn. "As served" leaves out any where nothing serves."""
    starters = Starters.shipped(folds.years)
    everyone = starters.with_logits(folds.exams.with_columns(typical=True))
    found = []
    for disease in DISEASES:
        for onsets in sizes:
            for draw in range(FOLDS * DRAWS[onsets]):
                exams = rotated(everyone, draw % FOLDS)
                with seeded(SEED + draw) as random:
                    site = small_site(exams.remove(fold=TEST_FOLD), disease, onsets, random)
                    figures = judged(site, exams.filter(fold=TEST_FOLD), disease, starters)
                found.append({"outcome": disease, "onsets": onsets} | figures)
    return pl.DataFrame(found).group_by("outcome", "onsets", maintain_order=True).mean().to_dicts()


if __name__ == "__main__":
    data = data_folder(__doc__)
    for name in ("framingham", "community"):
        folds = Folds(records_of(data / name), HORIZONS[name])
        show(f"Learning curve on {name}", learning_curve(folds, sys.argv[2:] or DRAWS))
