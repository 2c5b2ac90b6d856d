"""Training the exams model, and writing its card."""

from dataclasses import replace

import polars as pl
import torch
from safetensors.torch import save
from scipy.special import expit

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, Distribution, TrainingOptions
from scoring.evaluation.drift import distributions_of
from scoring.evaluation.metrics import measure
from scoring.models.common.folds import TEST_FOLD, patients_by_use
from scoring.models.common.scores import tested_rows
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES, MODEL
from scoring.models.exams.cohort.exams import FollowedExams, examples_of, followed_exams
from scoring.models.exams.config import DESIGNS
from scoring.models.exams.evaluation.validation import every_fold, on_test_fold
from scoring.models.exams.features import ATTRIBUTES, Histories
from scoring.models.exams.fitting import Cohort, Fitted, cohort_of, fit


def train(records: Records, options: TrainingOptions) -> Artifact:
    design = DESIGNS[options.method]
    with seeded(options.seed) as random:
        followed = followed_exams(records, options, random)
        cohort = cohort_of(followed.labelled(random), options.horizon_years)
        fitted = fit(cohort, design)
        tested = {
            disease: (examples_of(cohort.exams, disease).filter(fold=TEST_FOLD), probabilities)
            for _, disease, probabilities in on_test_fold(cohort, fitted.predictor)
        }
        # One fold of few onsets would say nothing, so these are tested on every fold in turn.
        if fitted.few:
            few = replace(cohort, diseases=fitted.few)
            found = every_fold(few, lambda c: on_test_fold(c, fit(c, design).predictor, "p"))
            tested |= {disease: (frame, frame["p"].to_numpy()) for disease, frame in found.items()}
    cuts = {disease: options.cut_points_of(DISEASES[disease]) for disease in MODEL.outcome_names}
    card = Card(
        options=options,
        metrics={disease: measure(*pair) for disease, pair in tested.items()},
        untrained=cohort.untrained,
        remarks=_remarks(followed, options, cohort, fitted),
        spreads=_spreads(cohort, fitted),
        cut_points=cuts,
        about={
            "inputs": f"This version reads {', '.join(cohort.attributes).replace('male', 'sex')}."
        },
    )
    state, network = fitted.predictor.state, fitted.predictor.network
    rows = pl.concat(tested_rows(e, d, "date", p, cuts[d]) for d, (e, p) in tested.items())
    stored = state.model_dump(mode="json")
    return Artifact(card, stored, save(network.state_dict()), rows, *patients_by_use(cohort.exams))


def _remarks(
    followed: FollowedExams, options: TrainingOptions, cohort: Cohort, fitted: Fitted
) -> list[str]:
    exams, remarks = followed.exams, []
    for name, disease in fitted.predictor.state.diseases.items():
        cuts = ", ".join(f"{100 * cut:g}%" for cut in options.cut_points_of(DISEASES[name]))
        flagged = exams[name].count() / exams.height
        remarks.append(
            f"For {name}, labels come from the flag on {flagged:.0%} of "
            "the exams, and from any diagnosis codes. "
            f"{followed.onsets[name].in_words()} Categories 2 to 5 start at {cuts}. "
            f"The reasons explain {disease.fidelity:.0%} of the variance in log odds."
        )
    if ages := fitted.predictor.state.ages:
        remarks.append(f"The bulk of the patients were aged {ages}.")
    for name in fitted.few:
        remarks.append(
            f"There were few onsets of {name}. So the linear model serves alone, mostly on what "
            "single exams say of having it, and all five folds were tested."
        )
    if masked := [name for name in ATTRIBUTES if name not in cohort.attributes]:
        remarks.append(f"Too rare to learn, so ignored in scoring: {', '.join(masked)}.")
    return remarks


def _spreads(cohort: Cohort, fitted: Fitted) -> dict[str, Distribution]:
    """Over the training exams that would have had a score."""
    exams = cohort.exams.filter(pl.col("fold") != TEST_FOLD)
    at_risk = exams.select(~pl.col(f"{d}_now").fill_null(False).alias(d) for d in cohort.diseases)
    predictions = fitted.predictor(Histories(exams, torch.arange(exams.height)))
    scores = {d: expit(p.logits[at_risk[d]]) for d, p in predictions.items()}
    return distributions_of(
        exams.filter(at_risk.max_horizontal()).select(cohort.attributes), scores
    )
