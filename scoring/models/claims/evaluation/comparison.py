"""Cross-validating the claims model beside its baselines."""

from dataclasses import replace

import numpy as np
import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.contract.frames import Records
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NightroundsError
from scoring.evaluation.groups import age_band, by_group, hosmer_lemeshow, rows_of
from scoring.evaluation.metrics import Confusion, Tally, at_cut, estimate
from scoring.models.claims.cohort.strokes import Enrolment
from scoring.models.claims.cohort.study import Sample, Study
from scoring.models.claims.evaluation import experiments
from scoring.models.claims.evaluation.baselines import baselines
from scoring.models.claims.fitting import fit
from scoring.models.common.folds import FOLDS, TEST_FOLD, rotated
from scoring.models.common.seeding import seeded

NAMES = {"default": "deep network", "paper": "deep network as published"}
LONGEST_HORIZON = 8
_POINTS = ("80% specificity", "80% sensitivity")
_FIGURES = {
    "AUROC": Tally.auroc,
    "PR-AUC": Tally.pr_auc,
    "slope": Tally.slope,
    "observed/expected": Tally.observed_over_expected,
}
_USE, _TESTED = pl.col("use"), pl.col("fold") == TEST_FOLD


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    study = Study.of(records, options)
    enrolment, years = study.enrolment(), options.horizon_years
    judged = Enrolment(wanted.index_date, wanted.index_date) if wanted.index_date else enrolment
    if judged.last > enrolment.last:
        raise NightroundsError(f"Outcomes are known only for index dates up to {enrolment.last}.")
    extra = min(experiments.years_to_spare(study), LONGEST_HORIZON - years)
    with seeded(options.seed) as random:
        parts = {"training": study.examples(enrolment, years, random)}
        if wanted.index_date:
            parts["judged"] = study.examples(judged, years, random)
        if extra > 0:
            parts["longer"] = study.examples(study.enrolment(extra), years + extra, random)
        examples = pl.concat(part.with_columns(use=pl.lit(use)) for use, part in parts.items())
        sample = study.sample(examples, study.look_back_days(enrolment), random)
        tested = _every_fold(study, sample, "judged" if wanted.index_date else "training", progress)
        main = tested.filter(_USE != "longer")
        tables = [
            _methods(main, NAMES[options.method], f"stroke within {years} years", judged),
            _operating_points(main),
            Table("by category", rows_of(by_group(main, "category"))),
            Table(
                f"by category, within {years + extra} years",
                rows_of(by_group(tested.filter(use="longer"), "category")),
                f"For index dates {study.enrolment(extra)}. The prediction is for {years}.",
            )
            if extra > 0
            else Table("by category, at a longer horizon", [], "The data holds none."),
            Table("by sex", rows_of(by_group(main, "sex"))),
            Table(
                "by age", rows_of(by_group(main.with_columns(age=age_band(pl.col("age"))), "age"))
            ),
        ]
        if wanted.thorough:
            progress("Evaluating claims: curves and later years", None)
            tables += experiments.curves(study, sample.where(_USE == "training"), random)
            tables.append(experiments.later_years(study, random))
    return tables


def _every_fold(study: Study, sample: Sample, judged: str, progress: Progress) -> pl.DataFrame:
    """The tested examples, with the model's answers and a column for each baseline."""
    parts = []
    for fold in range(FOLDS):
        progress("Evaluating claims", fold / FOLDS)
        turned = replace(sample, examples=rotated(sample.examples, fold))
        training = turned.where(~_TESTED & (_USE == "training"))
        test = turned.where(_TESTED & _USE.is_in([judged, "longer"]))
        predictor = fit(study, training, study.design, study.look_back_days(study.enrolment()))
        probabilities, state = predictor(predictor.inputs(test.features)), predictor.state
        flagged = zip(_POINTS, state.operating_points, strict=True)
        parts.append(
            test.examples.with_columns(
                probability=probabilities,
                category=1 + np.searchsorted(state.cut_points, probabilities, "right"),
                **{name: probabilities >= cut for name, cut in flagged},
                **{f"by {name}": found for name, found in baselines(training, test)},
            )
        )
    return pl.concat(parts)


def _methods(tested: pl.DataFrame, name: str, title: str, judged: Enrolment) -> Table:
    columns = {name: "probability"} | {c[3:]: c for c in tested.columns if c.startswith("by ")}
    rows: list[Row] = []
    for method, column in columns.items():
        statistic, p = hosmer_lemeshow(tested.with_columns(probability=column))
        figures = estimate(tested, tested[column].to_numpy(), _FIGURES)
        rows.append({"method": method, **figures, "Hosmer-Lemeshow": statistic, "p": p})
    note = (
        f"Five folds by patient, for index dates {judged}: {tested['patient_id'].n_unique():,} "
        f"patients, {tested.filter('label')['patient_id'].n_unique():,} with a stroke. "
        "CHA2DS2-VASc is scaled to this data's rate."
    )
    return Table(title, rows, note)


def _operating_points(tested: pl.DataFrame) -> Table:
    tested = tested.filter(pl.col("as_last") > 0).with_columns(pl.col("weight") * pl.col("as_last"))
    figures = {
        "sensitivity": at_cut(0.5, Confusion.sensitivity),
        "specificity": at_cut(0.5, Confusion.specificity),
        "PPV": at_cut(0.5, Confusion.ppv),
        "NPV": at_cut(0.5, Confusion.npv),
    }
    rows: list[Row] = [
        {"cut for": point, **estimate(tested, tested[point].cast(pl.Float64).to_numpy(), figures)}
        for point in _POINTS
    ]
    return Table(
        "operating points", rows, "At each patient's last index date, with each fold's own cuts."
    )
