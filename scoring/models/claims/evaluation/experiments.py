"""The paper's further experiments. Each tests on one fold."""

import numpy as np
import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.contract.outcomes import Outcome
from scoring.errors import NotReady
from scoring.evaluation.metrics import Tally, estimate
from scoring.models.claims.cohort.dataset import IS_TEST, Dataset
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.fitting.fit import fit, starter_for
from scoring.models.claims.predictor import Predictor
from scoring.models.common.folds import TRAINING_FOLDS, deal_folds

FEATURE_COUNTS = (10, 30, 100, 300, 1000)
DATA_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_ONE_FOLD = "Tested on one fold."


def by_number_of_features(study: Study, outcome: Outcome, dataset: Dataset) -> Table:
    training, test = dataset.split()
    rows: list[Row] = []
    for count in FEATURE_COUNTS:
        hyperparameters = study.hyperparameters.model_copy(update={"features": count})
        predictor = _fit(study, outcome, training, hyperparameters)
        selected = predictor.state.hyperparameters.features
        rows.append({"features": selected} | _figures(predictor, test))
        # The data has no more features to give.
        if selected < count:
            break
    return Table("by number of features", rows, _ONE_FOLD)


def by_amount_of_data(
    study: Study, outcome: Outcome, dataset: Dataset, random: np.random.Generator
) -> Table:
    """A learning curve. Each share of the patients includes the smaller ones."""
    training, test = dataset.split()
    patients = training.examples["patient_id"].unique(maintain_order=True)
    shuffled = patients.gather(random.permutation(len(patients)))
    rows: list[Row] = []
    for share in DATA_SHARES:
        chosen = shuffled.head(round(share * len(patients)))
        part = training.where(pl.col("patient_id").is_in(chosen.implode()))
        folds_with_an_onset = part.examples.filter("label")["fold"].n_unique()
        if folds_with_an_onset == len(TRAINING_FOLDS):
            predictor = _fit(study, outcome, part, study.hyperparameters)
            rows.append({"patients": len(chosen)} | _figures(predictor, test))
    return Table("by amount of data", rows, _ONE_FOLD)


def by_index_year(study: Study, outcome: Outcome, random: np.random.Generator) -> Table:
    """Trained on the earliest year that the data allows, and tested on each year from then."""
    title = "by index year"
    spare = study.timeline.years_to_spare()
    if not spare:
        return Table(title, [], "The data holds only one year of index dates with known outcomes.")
    periods = [study.timeline.enrolment(earlier) for earlier in reversed(range(spare + 1))]
    years = study.options.horizon_years

    def draw(batch: Population) -> dict[str, pl.DataFrame]:
        by_period = (
            batch.examples(outcome, [period], years, random).with_columns(period=number)
            for number, period in enumerate(periods)
        )
        return {outcome.name: pl.concat(by_period)}

    [dataset] = study.datasets(draw, study.timeline.look_back_days(periods[0])).values()
    try:
        for number, period in enumerate(periods):
            study.require_enough(outcome, dataset.examples.filter(period=number), [period], years)
    except NotReady as error:
        return Table(title, [], str(error))
    dataset = dataset.with_folds(deal_folds(dataset.examples, ["label"], random))
    earliest = dataset.where(~IS_TEST & (pl.col("period") == 0))
    predictor = _fit(study, outcome, earliest, study.hyperparameters)
    rows: list[Row] = []
    for number, period in enumerate(periods):
        test = dataset.where(IS_TEST & (pl.col("period") == number))
        rows.append({"index dates": str(period)} | _figures(predictor, test))
    return Table(title, rows, "Trained on the first period alone, and tested on other patients.")


def _fit(
    study: Study, outcome: Outcome, training: Dataset, hyperparameters: Hyperparameters
) -> Predictor:
    options = study.options
    return fit(outcome, options, training, hyperparameters, starter_for(outcome, options)).predictor


def _figures(predictor: Predictor, test: Dataset) -> Row:
    figures = {"AUROC": Tally.auroc, "observed/expected": Tally.observed_over_expected}
    return {**estimate(test.examples, predictor(test.matrix), figures)}
