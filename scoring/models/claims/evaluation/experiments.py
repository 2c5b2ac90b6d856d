"""The paper's further experiments. Each tests on one fold."""

import numpy as np
import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.errors import NotReady
from scoring.evaluation.metrics import Tally, estimate
from scoring.models.claims.cohort.study import Sample, Study
from scoring.models.claims.config import Design
from scoring.models.claims.fitting import fit
from scoring.models.claims.predictor import Predictor
from scoring.models.common.folds import TEST_FOLD, TRAINING_FOLDS

FEATURE_COUNTS = (10, 30, 100, 300, 1000)
DATA_SHARES = (1 / 8, 1 / 4, 1 / 2, 1)
_TESTED = pl.col("fold") == TEST_FOLD


def years_to_spare(study: Study) -> int:
    """How many years earlier the enrolment could lie, and still have a year of claims before it."""
    return max(0, (study.enrolment().first - study.span.first).days // 365 - 1)


def curves(study: Study, sample: Sample, random: np.random.Generator) -> list[Table]:
    training, test = sample.where(~_TESTED), sample.where(_TESTED)

    def fitted(part: Sample, design: Design) -> Predictor:
        return fit(study, part, design, study.look_back_days(study.enrolment()))

    by_features: list[Row] = []
    for count in FEATURE_COUNTS:
        predictor = fitted(training, study.design.model_copy(update={"features": count}))
        by_features.append(
            {"features": predictor.state.design.features} | _figures(predictor, test)
        )
        if predictor.state.design.features < count:
            break
    patients = training.examples["patient_id"].unique(maintain_order=True)
    shuffled, by_patients = patients.gather(random.permutation(len(patients))), list[Row]()
    for share in DATA_SHARES:
        chosen = shuffled.head(round(share * len(patients)))
        part = training.where(pl.col("patient_id").is_in(chosen.implode()))
        if part.examples.filter("label")["fold"].n_unique() == len(TRAINING_FOLDS):
            by_patients.append(
                {"patients": len(chosen)} | _figures(fitted(part, study.design), test)
            )
    note = "Tested on one fold."
    return [
        Table("by number of features", by_features, note),
        Table("by amount of data", by_patients, note),
    ]


def later_years(study: Study, random: np.random.Generator) -> Table:
    """Trained on the earliest year that the data allows, and tested on each year from then."""
    title, spare, years = "by index year", years_to_spare(study), study.options.horizon_years
    if not spare:
        return Table(title, [], "The data holds only one year of index dates with known outcomes.")
    periods = [study.enrolment(earlier) for earlier in range(spare, -1, -1)]
    try:
        examples = [
            study.examples(p, years, random).with_columns(use=pl.lit(str(p))) for p in periods
        ]
    except NotReady as error:
        return Table(title, [], str(error))
    look_back = study.look_back_days(periods[0])
    sample = study.sample(pl.concat(examples), look_back, random)
    earliest = sample.where(~_TESTED & (pl.col("use") == str(periods[0])))
    predictor = fit(study, earliest, study.design, look_back)
    rows: list[Row] = [
        {"index dates": str(p)}
        | _figures(predictor, sample.where(_TESTED & (pl.col("use") == str(p))))
        for p in periods
    ]
    return Table(title, rows, "Trained on the first period alone, and tested on other patients.")


def _figures(predictor: Predictor, test: Sample) -> Row:
    figures = {"AUROC": Tally.auroc, "observed/expected": Tally.observed_over_expected}
    return {**estimate(test.examples, predictor(predictor.inputs(test.features)), figures)}
