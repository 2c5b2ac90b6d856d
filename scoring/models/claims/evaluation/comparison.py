"""Cross-validating the claims model beside its baselines."""

from dataclasses import replace
from functools import partial

import polars as pl

from scoring.contract.evidence import Table
from scoring.contract.frames import Records
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NightroundsError
from scoring.models.claims.cohort.dataset import IS_TEST, Dataset
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.evaluation import experiments, tables
from scoring.models.claims.evaluation.baselines import baselines
from scoring.models.claims.fitting.fit import fit
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.scores import category_of
from scoring.models.common.seeding import seeded

# The paper follows its categories for this many years.
LONGEST_HORIZON = 8

# What an example is for. Every fit uses the "training" examples. The "judged" ones are those of a
# day that the user names, and the "longer" ones are earlier, and are followed for more years.
_USE = pl.col("use")


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    population = Population.of(records, options)
    enrolment = population.enrolment()
    years = options.horizon_years
    judged = Enrolment(wanted.index_date, wanted.index_date) if wanted.index_date else enrolment
    if judged.last > enrolment.last:
        raise NightroundsError(f"Outcomes are known only for index dates up to {enrolment.last}.")
    more_years = min(population.years_to_spare(), LONGEST_HORIZON - years)

    with seeded(options.seed) as random:
        by_use = {"training": population.examples(enrolment, years, random)}
        if wanted.index_date:
            by_use["judged"] = population.examples(judged, years, random)
        if more_years > 0:
            earlier = population.enrolment(more_years)
            by_use["longer"] = population.examples(earlier, years + more_years, random)
        examples = pl.concat(part.with_columns(use=pl.lit(use)) for use, part in by_use.items())
        dataset = population.dataset(examples, population.look_back_days(enrolment), random)

        main_use = "judged" if wanted.index_date else "training"
        one_fold = partial(_fit_and_test, population, dataset, [main_use, "longer"])
        tested = cross_validate(dataset.examples, one_fold, progress, "Evaluating claims")
        main = tested.filter(use=main_use)
        found = [
            tables.by_method(main, options, judged),
            tables.operating_points(main),
            tables.by_column(main, "category"),
            tables.at_longer_horizon(tested.filter(use="longer"), population, more_years),
            tables.by_column(main, "sex"),
            tables.by_age(main),
        ]
        if wanted.thorough:
            progress("Evaluating claims: curves and later years", None)
            usual = dataset.where(_USE == "training")
            found.append(experiments.by_number_of_features(population, usual))
            found.append(experiments.by_amount_of_data(population, usual, random))
            found.append(experiments.by_index_year(population, random))
    return found


def _fit_and_test(
    population: Population, dataset: Dataset, tested_uses: list[str], examples: pl.DataFrame
) -> pl.DataFrame:
    """The test fold's examples with the answers that `tables` reads."""
    dataset = replace(dataset, examples=examples)
    training = dataset.where(~IS_TEST & (_USE == "training"))
    test = dataset.where(IS_TEST & _USE.is_in(tested_uses))
    predictor = fit(population, training, population.hyperparameters)
    specific, sensitive = predictor.state.operating_points
    probability = pl.col("probability")
    return test.examples.with_columns(probability=predictor(test.matrix)).with_columns(
        category=category_of(probability, predictor.state.cut_points),
        above_specific_cut=probability >= specific,
        above_sensitive_cut=probability >= sensitive,
        baselines=pl.DataFrame(dict(baselines(training, test))).to_struct(),
    )
