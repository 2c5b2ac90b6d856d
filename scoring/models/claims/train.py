"""Training the claims model, and writing its card."""

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Distribution, TrainingOptions
from scoring.evaluation.drift import distributions_of
from scoring.evaluation.logistic import Array
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.features.extraction import monitored
from scoring.models.claims.fitting.fit import fit
from scoring.models.claims.state import State
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.seeding import seeded

_TYPICAL_EXAMPLES = 20_000


def train(records: Records, options: TrainingOptions) -> Artifact:
    population = Population.of(records, options)
    enrolment = population.enrolment()
    with seeded(options.seed) as random:
        examples = population.examples(enrolment, options.horizon_years, random)
        dataset = population.dataset(examples, population.look_back_days(enrolment), random)
        training, test = dataset.split()
        predictor = fit(population, training, population.hyperparameters)
        probabilities = predictor(test.matrix)
        distributions = _distributions(test, probabilities, random)
    return assemble_artifact(
        options,
        state=predictor.state,
        network=predictor.network,
        tested={STROKE.name: test.examples.with_columns(probability=pl.Series(probabilities))},
        cut_points={STROKE.name: predictor.state.cut_points},
        distributions=distributions,
        split=Split.of(training.examples, test.examples),
        remarks=_remarks(population, predictor.state),
    )


def _distributions(
    test: Dataset, probabilities: Array, random: np.random.Generator
) -> dict[str, Distribution]:
    # Drawn by weight, since the dataset holds far more strokes than the population does.
    weights = test.examples["weight"].to_numpy()
    typical = random.choice(len(weights), _TYPICAL_EXAMPLES, p=weights / weights.sum())
    return distributions_of(monitored(test.matrix)[typical], {STROKE.name: probabilities[typical]})


def _remarks(population: Population, state: State) -> list[str]:
    remarks = [
        population.in_words(),
        f"Labels: inpatient diagnosis codes. Index dates: {population.enrolment()}. "
        f"Scores look back {state.look_back_days:,} days, as far as training could.",
    ]
    if state.ages:
        remarks.append(f"The bulk of the patients were aged {state.ages}.")
    cuts = ", ".join(f"{cut:.2%}" for cut in state.cut_points)
    specific, sensitive = state.operating_points
    return [
        *remarks,
        f"Categories 2 to 5 start at {cuts}. A cut at {specific:.2%} gives 80% specificity, "
        f"and one at {sensitive:.2%} gives 80% sensitivity.",
        f"The reasons explain {state.explainer.fidelity:.0%} of the variance in log odds.",
    ]
