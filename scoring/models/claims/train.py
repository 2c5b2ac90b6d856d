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
    population = Population.of(records, options)
    found = _Findings()
    with seeded(options.seed) as random:
        examples = _examples_in_folds(population, random)
        for outcome in population.outcomes:
            _train_outcome(
                population, outcome, examples.filter(outcome=outcome.name), found, random
            )
    if not found.predictors and not found.offers:
        raise NotReady(" ".join(found.untrained.values()))

    learned = {name: predictor.state for name, predictor in found.predictors.items()}
    look_back_days = population.look_back_days(population.enrolment())
    state = State(
        hyperparameters=population.hyperparameters,
        maps=population.maps,
        look_back_days=look_back_days if learned else LOOK_BACK_DAYS,
        learned=learned,
        site_codes={outcome.name: outcome.codes for outcome in population.outcomes[1:]},
        starter=starter_for(STROKE, options),
    )
    cut_points = {one.name: _default_cut_points(one, options) for one in population.outcomes}
    return assemble_artifact(
        options,
        state=state,
        network=nn.ModuleList(predictor.network for predictor in found.predictors.values()),
        tested=found.tested,
        out_of_fold=found.out_of_fold,
        cut_points=cut_points | {name: one.cut_points for name, one in learned.items()},
        distributions=found.distributions,
        split=Split.by_fold(examples.filter(pl.col("outcome").is_in(list(learned)))),
        remarks=card.remarks(population, state),
        untrained=found.untrained,
        about=card.about(population, state),
        starters=found.offers,
    )


def _examples_in_folds(population: Population, random: np.random.Generator) -> pl.DataFrame:
    """Of every `outcome`. A patient has one fold for them all, so the version has test patients."""
    periods = population.training_years()
    years = population.options.horizon_years
    names = [outcome.name for outcome in population.outcomes]
    examples = pl.concat(
        population.examples(outcome, periods, years, random).with_columns(outcome=pl.lit(name))
        for name, outcome in zip(names, population.outcomes, strict=True)
    )
    labels = {f"has {name}": pl.col("label") & (pl.col("outcome") == name) for name in names}
    return deal_folds(examples.with_columns(**labels), list(labels), random).drop(labels)


def _train_outcome(
    population: Population,
    outcome: Outcome,
    examples: pl.DataFrame,
    found: _Findings,
    random: np.random.Generator,
) -> None:
    options = population.options
    starter = starter_for(outcome, options)
    try:
        population.require_enough(
            outcome, examples, population.training_years(), options.horizon_years
        )
    except NotReady as error:
        found.untrained[outcome.name] = str(error)
    is_trained = outcome.name not in found.untrained
    # The starter can still be recalibrated, if there are a few outcomes.
    if not is_trained and not (starter and examples["label"].any()):
        if starter:
            found.offers.append(_offer(pl.DataFrame(), options))
        return

    dataset = population.dataset(examples, population.look_back_days(population.enrolment()))
    if starter:
        dataset = _with_starter(dataset, starter, options.horizon_years)
        risks = dataset.examples.with_columns(probability=_STARTER_COLUMN)
        found.offers.append(_offer(risks, options))
    if is_trained:
        training, test = dataset.split()
        fitted = fit(outcome, options, training, population.hyperparameters, starter)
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
