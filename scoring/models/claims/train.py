"""Training the claims model for stroke and for the site's own outcomes, and writing its card."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from torch import nn

from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import Artifact, Distribution, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.drift import distributions_of
from scoring.evaluation.logistic import Array
from scoring.models.claims import STROKE, card
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
from scoring.models.claims.features.extraction import monitored
from scoring.models.claims.fitting.cut_points import PAPERS_CUT_POINTS
from scoring.models.claims.fitting.fit import Fitted, fit, starter_for
from scoring.models.claims.predictor import Predictor
from scoring.models.claims.starter.equation import AGES, LONGEST_HORIZON, SOURCE, Profile, inputs_of
from scoring.models.claims.starter.scores import starter_cut_points
from scoring.models.claims.state import State
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.folds import deal_folds
from scoring.models.common.seeding import seeded
from scoring.models.common.starters import Offer

_TYPICAL_EXAMPLES = 20_000
_STARTER_COLUMN = f"baseline: {STROKE.published}"


@dataclass
class _Findings:
    """By outcome, but for the distributions."""

    predictors: dict[str, Predictor] = field(default_factory=dict)
    tested: dict[str, pl.DataFrame] = field(default_factory=dict)
    out_of_fold: dict[str, pl.DataFrame] = field(default_factory=dict)
    untrained: dict[str, str] = field(default_factory=dict)
    distributions: dict[str, Distribution] = field(default_factory=dict)
    offers: list[Offer] = field(default_factory=list)


def train(records: Records, options: TrainingOptions) -> Artifact:
    study = Study(records, options)
    found = _Findings()
    with seeded(options.seed) as random:
        datasets = _datasets_in_folds(study, random)
        examples = pl.concat(
            one.examples.select("patient_id", "fold", outcome=pl.lit(name))
            for name, one in datasets.items()
        )
        for outcome in study.outcomes:
            _train_outcome(study, outcome, datasets.pop(outcome.name), found, random)
    if not found.predictors and not found.offers:
        raise NotReady(" ".join(found.untrained.values()))

    learned = {name: predictor.state for name, predictor in found.predictors.items()}
    state = State(
        hyperparameters=study.hyperparameters,
        maps=study.maps,
        look_back_days=study.timeline.look_back_days() if learned else LOOK_BACK_DAYS,
        learned=learned,
        site_codes={outcome.name: outcome.codes for outcome in study.outcomes[1:]},
        starter=starter_for(STROKE, options),
    )
    cut_points = {one.name: _default_cut_points(one, options) for one in study.outcomes}
    return assemble_artifact(
        options,
        state=state,
        network=nn.ModuleList(predictor.network for predictor in found.predictors.values()),
        tested=found.tested,
        out_of_fold=found.out_of_fold,
        cut_points=cut_points | {name: one.cut_points for name, one in learned.items()},
        distributions=found.distributions,
        split=Split.by_fold(examples.filter(pl.col("outcome").is_in(list(learned)))),
        remarks=card.remarks(study, state),
        untrained=found.untrained,
        about=card.about(study, state),
        starters=found.offers,
    )


def _datasets_in_folds(study: Study, random: np.random.Generator) -> dict[str, Dataset]:
    """By outcome. A patient has one fold for them all, so the version has test patients."""
    periods = study.timeline.training_years()
    years = study.options.horizon_years

    def draw(batch: Population) -> dict[str, pl.DataFrame]:
        return {one.name: batch.examples(one, periods, years, random) for one in study.outcomes}

    datasets = study.datasets(draw, study.timeline.look_back_days())
    labels = pl.concat(
        one.examples.select(
            "patient_id", **{f"has {name}": pl.col("label") & (name == own) for name in datasets}
        )
        for own, one in datasets.items()
    )
    folds = deal_folds(labels, labels.columns[1:], random)
    return {name: one.with_folds(folds) for name, one in datasets.items()}


def _train_outcome(
    study: Study, outcome: Outcome, dataset: Dataset, found: _Findings, random: np.random.Generator
) -> None:
    options, examples = study.options, dataset.examples
    starter = starter_for(outcome, options)
    try:
        study.require_enough(
            outcome, examples, study.timeline.training_years(), options.horizon_years
        )
    except NotReady as error:
        found.untrained[outcome.name] = str(error)
    is_trained = outcome.name not in found.untrained
    # The starter can still be recalibrated, if there are a few outcomes.
    if not is_trained and not (starter and examples["label"].any()):
        if starter:
            found.offers.append(_offer(pl.DataFrame(), options))
        return

    if starter:
        dataset = _with_starter(dataset, starter, options.horizon_years)
        risks = dataset.examples.with_columns(probability=_STARTER_COLUMN)
        found.offers.append(_offer(risks, options))
    if is_trained:
        training, test = dataset.split()
        del dataset
        fitted = fit(outcome, options, training, study.hyperparameters, starter)
        probabilities = fitted.predictor(test.matrix)
        tested = test.examples.with_columns(probability=pl.Series(probabilities))
        found.predictors[outcome.name] = fitted.predictor
        found.tested[outcome.name] = tested
        found.out_of_fold[outcome.name] = pl.concat([tested, _out_of_fold(fitted)])
        # The inputs' distributions are those of the first outcome.
        distributions = _distributions(outcome, test, probabilities, random)
        found.distributions = distributions | found.distributions


def _with_starter(dataset: Dataset, starter: Profile, years: int) -> Dataset:
    inputs = inputs_of(dataset.examples, dataset.matrix)
    risks = inputs.select(starter.risk(years).alias(_STARTER_COLUMN))
    return replace(dataset, examples=dataset.examples.hstack(risks))


def _offer(examples: pl.DataFrame, options: TrainingOptions) -> Offer:
    too_far = f"The starter looks at most {LONGEST_HORIZON} years ahead."
    unfit = too_far if options.horizon_years > LONGEST_HORIZON else None
    return Offer(STROKE, SOURCE, examples, unfit_as_shipped=unfit, ages=AGES)


def _out_of_fold(fitted: Fitted) -> pl.DataFrame:
    state = fitted.predictor.state
    probabilities = state.calibration(fitted.out_of_fold.blended(state.network_share))
    return fitted.validation.with_columns(probability=pl.Series(probabilities))


def _default_cut_points(outcome: Outcome, options: TrainingOptions) -> tuple[float, ...]:
    """For an outcome that has no training of its own to derive them from."""
    chosen = options.chosen_cut_points(outcome)
    if chosen == "site":
        return starter_cut_points(options.horizon_years)
    return PAPERS_CUT_POINTS if chosen == "paper" else chosen


def _distributions(
    outcome: Outcome, test: Dataset, probabilities: Array, random: np.random.Generator
) -> dict[str, Distribution]:
    # Drawn by weight, since the dataset holds far more onsets than the population does.
    weights = test.examples["weight"].to_numpy()
    typical = random.choice(len(weights), _TYPICAL_EXAMPLES, p=weights / weights.sum())
    return distributions_of(monitored(test.matrix)[typical], {outcome.name: probabilities[typical]})
