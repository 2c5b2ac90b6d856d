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
from scoring.models.exams.cohort.selection import Cohort, cohort_of
from scoring.models.exams.cohort.training_set import TrainingSet
from scoring.models.exams.config import METHODS
from scoring.models.exams.evaluation.validation import (
    beside_published,
    on_every_fold,
    on_test_patients,
)
from scoring.models.exams.features import ATTRIBUTES
from scoring.models.exams.fitting import Fitted, fit
from scoring.models.exams.histories import Histories
from scoring.models.exams.record import ENTRIES
from scoring.models.exams.starters import Starters
from scoring.models.exams.stored import with_serving_starters


def train(records: Records, options: TrainingOptions, starters: Starters | None = None) -> Artifact:
    """With the `starters` that ship, unless others are given."""
    config = METHODS[options.method]
    with seeded(options.seed) as random:
        starters = starters or Starters.suiting(options)
        exams, labels_in_words = TrainingSet.of(records, options, starters, random)
        cohort = cohort_of(exams, starters, config)
        fitted = fit(cohort, config)
        tested = on_test_patients(cohort, fitted, config)
    cut_points = {name: options.cut_points_of(outcome) for name, outcome in DISEASES.items()}
    artifact = assemble_artifact(
        options,
        state=fitted.predictor.state,
        network=fitted.predictor.network,
        tested=tested,
        cut_points=cut_points,
        distributions=_distributions(cohort, fitted) if cohort.diseases else {},
        split=Split.by_fold(cohort.exams if cohort.diseases else cohort.exams.clear()),
        remarks=[],
        untrained=cohort.untrained,
        # A starter is compared with the site's own model on the exams that this was tested on.
        starters=[
            starters.offer(name, cohort.exams if name in tested else exams)
            for name in starters.models()
        ],
        built_on_starters=fitted.predictor.state.built_on_starters,
        out_of_fold={
            name: beside_published(examples, name, exams, options.horizon_years)
            for name, examples in on_every_fold(cohort, fitted, tested).items()
        },
    )
    served = replace(
        cohort, diseases=[n for n in cohort.diseases if n not in artifact.card.starters]
    )
    words = {
        "remarks": _remarks(labels_in_words, cut_points, served, fitted),
        "about": {"inputs": _inputs(served, starters, list(artifact.card.starters))},
    }
    artifact = replace(artifact, card=artifact.card.model_copy(update=words))
    return with_serving_starters(artifact, starters)


def _inputs(cohort: Cohort, starters: Starters, serving: list[str]) -> str:
    readers = {f"The {name} starter": starters.attributes(name) for name in serving}
    if cohort.diseases:
        readers["This version"] = [*cohort.attributes, *(ENTRIES[name] for name in cohort.entries)]
    listed = (f"{who} reads {', '.join(what)}." for who, what in readers.items())
    return " ".join(listed).replace("male", "sex")


def _remarks(
    labels_in_words: dict[str, str],
    cut_points: dict[str, tuple[float, ...]],
    cohort: Cohort,
    fitted: Fitted,
) -> list[str]:
    """On the cohort's diseases: those that the site's own model serves."""
    if not cohort.diseases:
        return []
    state = fitted.predictor.state
    remarks = []
    for name in cohort.diseases:
        cuts = ", ".join(f"{100 * cut:g}%" for cut in cut_points[name])
        remarks.append(
            f"{labels_in_words[name]} Categories 2 to 5 start at {cuts}. "
            f"The reasons explain {state.diseases[name].fidelity:.0%} of the variance in log odds."
        )
        if name in fitted.linear_only:
            share = state.diseases[name].blend.starter
            how = f"with the starter, which has {share:.0%} of the weight" if share else "alone"
            remarks.append(
                f"There were few onsets of {name}. So the linear model serves {how}, "
                "and all five folds were tested."
            )
    if state.ages:
        remarks.append(f"The bulk of the patients were aged {state.ages}.")
    if masked := [name for name in ATTRIBUTES if name not in cohort.attributes]:
        remarks.append(f"Too rare to learn, so ignored in scoring: {', '.join(masked)}.")
    return remarks


def _distributions(cohort: Cohort, fitted: Fitted) -> dict[str, Distribution]:
    """Over the typical training exams that would have had a score."""
    exams = cohort.exams.remove(fold=TEST_FOLD).filter("typical")
    # Enough for deciles.
    chosen = torch.tensor(
        exams["usable"].arg_true().gather_every(1 + exams.height // 20_000).to_list()
    )
    histories = Histories(exams, chosen)
    at_risk = histories.rows.select(
        ~pl.col(f"{disease}_now").fill_null(False).alias(disease) for disease in cohort.diseases
    )
    scores = {
        disease: expit(prediction.logits[at_risk[disease]])
        for disease, prediction in fitted.predictor(histories).items()
    }
    inputs = histories.rows.filter(at_risk.max_horizontal()).select(cohort.attributes)
    return distributions_of(inputs, scores)
