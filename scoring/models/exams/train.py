"""Training the exams model, and writing its card."""

from dataclasses import replace

import polars as pl
import torch
from scipy.special import expit

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Distribution, TrainingOptions
from scoring.evaluation.drift import distributions_of
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import FollowedExams, examples_of, followed_exams
from scoring.models.exams.cohort.selection import Cohort, cohort_of
from scoring.models.exams.config import METHODS, Hyperparameters
from scoring.models.exams.evaluation.validation import Tested, every_fold, on_test_fold
from scoring.models.exams.features import ATTRIBUTES
from scoring.models.exams.fitting import Fitted, fit
from scoring.models.exams.histories import Histories


def train(records: Records, options: TrainingOptions) -> Artifact:
    config = METHODS[options.method]
    with seeded(options.seed) as random:
        followed = followed_exams(records, options, random)
        cohort = cohort_of(followed.labelled(random), options.horizon_years)
        fitted = fit(cohort, config)
        tested = _test(cohort, fitted, config)
    cut_points = {name: options.cut_points_of(outcome) for name, outcome in DISEASES.items()}
    inputs = ", ".join(cohort.attributes).replace("male", "sex")
    return assemble_artifact(
        options,
        state=fitted.predictor.state,
        network=fitted.predictor.network,
        tested=tested,
        cut_points=cut_points,
        distributions=_distributions(cohort, fitted),
        split=Split.by_fold(cohort.exams),
        remarks=_remarks(followed, cut_points, cohort, fitted),
        untrained=cohort.untrained,
        about={"inputs": f"This version reads {inputs}."},
    )


def _test(cohort: Cohort, fitted: Fitted, config: Hyperparameters) -> dict[str, pl.DataFrame]:
    """Each disease's test examples, with their `probability`."""

    def fit_and_test(part: Cohort) -> Tested:
        return on_test_fold(part, fit(part, config).predictor, "probability")

    tested = {}
    for _, disease, probabilities in on_test_fold(cohort, fitted.predictor):
        examples = examples_of(cohort.exams, disease).filter(fold=TEST_FOLD)
        tested[disease] = examples.with_columns(probability=probabilities)
    if fitted.linear_only:
        # One fold of few onsets would say nothing, so these are tested on every fold in turn.
        tested |= every_fold(replace(cohort, diseases=fitted.linear_only), fit_and_test)
    return {disease: rows.rename({"date": "index_date"}) for disease, rows in tested.items()}


def _remarks(
    followed: FollowedExams,
    cut_points: dict[str, tuple[float, ...]],
    cohort: Cohort,
    fitted: Fitted,
) -> list[str]:
    state = fitted.predictor.state
    remarks = []
    for name, disease in state.diseases.items():
        cuts = ", ".join(f"{100 * cut:g}%" for cut in cut_points[name])
        flagged = followed.exams[name].count() / followed.exams.height
        remarks.append(
            f"For {name}, labels come from the flag on {flagged:.0%} of "
            "the exams, and from any diagnosis codes. "
            f"{followed.onsets[name].in_words()} Categories 2 to 5 start at {cuts}. "
            f"The reasons explain {disease.fidelity:.0%} of the variance in log odds."
        )
    if state.ages:
        remarks.append(f"The bulk of the patients were aged {state.ages}.")
    for name in fitted.linear_only:
        remarks.append(
            f"There were few onsets of {name}. So the linear model serves alone, mostly on what "
            "single exams say of having it, and all five folds were tested."
        )
    if masked := [name for name in ATTRIBUTES if name not in cohort.attributes]:
        remarks.append(f"Too rare to learn, so ignored in scoring: {', '.join(masked)}.")
    return remarks


def _distributions(cohort: Cohort, fitted: Fitted) -> dict[str, Distribution]:
    """Over the training exams that would have had a score."""
    exams = cohort.exams.remove(fold=TEST_FOLD)
    at_risk = exams.select(
        ~pl.col(f"{disease}_now").fill_null(False).alias(disease) for disease in cohort.diseases
    )
    predictions = fitted.predictor(Histories(exams, torch.arange(exams.height)))
    scores = {
        disease: expit(prediction.logits[at_risk[disease]])
        for disease, prediction in predictions.items()
    }
    inputs = exams.filter(at_risk.max_horizontal()).select(cohort.attributes)
    return distributions_of(inputs, scores)
