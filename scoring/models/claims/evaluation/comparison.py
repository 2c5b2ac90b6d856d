"""Cross-validating the claims model beside its baselines."""

from dataclasses import replace
from functools import partial

import numpy as np
import polars as pl

from scoring.contract.evidence import Table
from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NightroundsError, NotReady
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.dataset import IS_TEST, Dataset
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.cohort.sampling import sampled
from scoring.models.claims.cohort.study import Study
from scoring.models.claims.evaluation import experiments, tables
from scoring.models.claims.evaluation.baselines import baselines
from scoring.models.claims.fitting.fit import Fitted, fit, starter_for
from scoring.models.claims.starter.equation import inputs_of
from scoring.models.common.cross_validation import cross_validate
from scoring.models.common.folds import deal_folds
from scoring.models.common.scores import category_of
from scoring.models.common.seeding import seeded

# The paper follows its categories for this many years.
LONGEST_HORIZON = 8
# At a large site, more would only narrow intervals that are narrow already.
MOST_EXAMPLES = 200_000

# What an example is for. Every fit uses the "training" examples. The "judged" ones are those of a
# day that the user names, and the "longer" ones are earlier, and are followed for more years.
_USE = pl.col("use")


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    study = Study(records, options, MOST_EXAMPLES)
    last_known = study.timeline.enrolment().last
    if wanted.index_date and wanted.index_date > last_known:
        raise NightroundsError(f"Outcomes are known only for index dates up to {last_known}.")
    found = []
    for outcome in study.outcomes:
        try:
            with seeded(options.seed) as random:
                first, *others = _evaluate(study, outcome, wanted, progress, random)
        except NotReady as error:
            found.append(Table(outcome.name, [], str(error)))
            continue
        prefix = "" if outcome.name == STROKE.name else f"{outcome.name}, "
        found += [first, *(replace(table, title=prefix + table.title) for table in others)]
    if not any(table.rows for table in found):
        raise NotReady(" ".join(table.note for table in found))
    return found


def _evaluate(
    study: Study,
    outcome: Outcome,
    wanted: EvaluationOptions,
    progress: Progress,
    random: np.random.Generator,
) -> list[Table]:
    years = study.options.horizon_years
    periods = study.timeline.training_years()
    judged = Enrolment.spanning(periods)
    if wanted.index_date:
        judged = Enrolment(wanted.index_date, wanted.index_date)
    more_years = min(study.timeline.years_to_spare(), LONGEST_HORIZON - years)

    def draw(batch: Population) -> dict[str, pl.DataFrame]:
        by_use = {"training": batch.examples(outcome, periods, years, random)}
        if wanted.index_date:
            known = batch.known(outcome, [judged], years, random)
            by_use["judged"] = sampled(known, random, batch.share, for_training=False)
        if more_years > 0:
            earlier = [study.timeline.enrolment(more_years)]
            by_use["longer"] = batch.examples(outcome, earlier, years + more_years, random)
        marked = (part.with_columns(use=pl.lit(use)) for use, part in by_use.items())
        return {outcome.name: pl.concat(marked)}

    [dataset] = study.datasets(draw, study.timeline.look_back_days()).values()
    study.require_enough(outcome, dataset.examples.filter(use="training"), periods, years)
    if wanted.index_date:
        study.require_enough(outcome, dataset.examples.filter(use="judged"), [judged], years)
    dataset = dataset.with_folds(deal_folds(dataset.examples, ["label"], random))

    main_use = "judged" if wanted.index_date else "training"
    one_fold = partial(_fit_and_test, study, outcome, dataset, [main_use, "longer"])
    tested = cross_validate(dataset.examples, one_fold, progress, f"Evaluating {outcome.name}")
    main = tested.filter(use=main_use)
    found = [tables.by_method(main, outcome, study.options, judged)]
    if "parts" in main:
        found.append(tables.by_part(main))
    if "starter" in main:
        found.append(tables.beside_the_starter(main))
    found += [
        tables.operating_points(main),
        tables.by_column(main, "category"),
        tables.at_longer_horizon(tested.filter(use="longer"), study, more_years),
        tables.by_column(main, "sex"),
        tables.by_age(main),
    ]
    if wanted.thorough:
        progress(f"Evaluating {outcome.name}: curves and later years", None)
        usual = dataset.where(_USE == "training")
        found.append(experiments.by_number_of_features(study, outcome, usual))
        found.append(experiments.by_amount_of_data(study, outcome, usual, random))
        found.append(experiments.by_index_year(study, outcome, random))
    return found


def _fit_and_test(
    study: Study,
    outcome: Outcome,
    dataset: Dataset,
    tested_uses: list[str],
    examples: pl.DataFrame,
) -> pl.DataFrame:
    """The test fold's examples with the answers that `tables` reads."""
    options = study.options
    dataset = replace(dataset, examples=examples)
    training = dataset.where(~IS_TEST & (_USE == "training"))
    test = dataset.where(IS_TEST & _USE.is_in(tested_uses))
    starter = starter_for(outcome, options)
    fitted = fit(outcome, options, training, study.hyperparameters, starter)
    learned = fitted.predictor.state
    specific, sensitive = learned.operating_points
    probability = pl.col("probability")
    tested = test.examples.with_columns(probability=fitted.predictor(test.matrix)).with_columns(
        category=category_of(probability, learned.cut_points),
        above_specific_cut=probability >= specific,
        above_sensitive_cut=probability >= sensitive,
        baselines=pl.DataFrame(dict(baselines(training, test, outcome))).to_struct(),
    )
    if learned.linear:
        tested = tested.with_columns(parts=_by_part(fitted, test).to_struct())
    if starter and options.horizon_years <= len(starter.male.survival):
        inputs = inputs_of(test.examples, test.matrix)
        tested = tested.hstack(inputs.select(starter=starter.risk(options.horizon_years)))
    return tested


def _by_part(fitted: Fitted, test: Dataset) -> pl.DataFrame:
    """The probabilities with one part or two."""
    unseen = fitted.predictor.parts(fitted.predictor.inputs(test.matrix))
    seen = fitted.out_of_fold
    mixes = {
        "known risk factors": (seen.known, unseen.known),
        "with the other features, linearly": (seen.blended(0), unseen.blended(0)),
        "with the deep network instead": (seen.blended(1), unseen.blended(1)),
    }
    return pl.DataFrame({name: fitted.calibrated(old)(new) for name, (old, new) in mixes.items()})
