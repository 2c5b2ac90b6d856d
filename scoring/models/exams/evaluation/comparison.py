"""Cross-validating the exams model beside its baselines."""

from dataclasses import replace
from itertools import zip_longest

import numpy as np
import polars as pl
from scipy.special import expit

from scoring.contract.evidence import Row, Table
from scoring.contract.frames import Records
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.metrics import Confusion, Tally, at_cut, estimate
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.selection import Cohort, cohort_of
from scoring.models.exams.cohort.training_set import TrainingSet
from scoring.models.exams.config import METHODS, Hyperparameters
from scoring.models.exams.evaluation.baselines import classical
from scoring.models.exams.evaluation.sequence_baselines import sequential
from scoring.models.exams.evaluation.validation import Tested, every_fold, predicted_on_test_fold
from scoring.models.exams.evaluation.yardsticks import published
from scoring.models.exams.fitting import Fitted, fit
from scoring.models.exams.starters import Starters, logits_of

# At a large site, more would only narrow intervals that are narrow already.
MOST_EXAMS = 150_000
NAMES = {"default": "CDR-Detector, blended", "paper": "CDR-Detector as published"}
_PARTS = {"network": "the network", "linear": "the linear model", "trees": "the trees"}
_ABLATIONS = {
    NAMES["paper"]: {},
    "without pre-training": {"pretrained": False},
    "without dual replay": {"dual_replay": False},
    "without either": {"pretrained": False, "dual_replay": False},
}


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    configs = {NAMES[options.method]: METHODS[options.method]}
    if wanted.thorough:
        for name, changes in _ABLATIONS.items():
            configs[name] = METHODS["paper"].model_copy(update=changes)
    years = options.horizon_years
    with seeded(options.seed) as random:
        starters = Starters.suiting(options)
        exams = TrainingSet.of(records, options, starters, random, MOST_EXAMS).exams
    exams = exams.with_columns(
        logits_of(model, exams, name).alias(f"{name}_published")
        for name, model in published(years).items()
    )
    cohort = cohort_of(exams, starters, METHODS[options.method])
    if not cohort.diseases:
        raise NotReady(" ".join(cohort.untrained.values()))
    comparison = Comparison(configs, wanted.thorough, options.seed)
    within = f"within {options.horizon_years} years"
    tables = []
    for disease, tested in every_fold(cohort, comparison, progress).items():
        tables.append(table_of(f"{disease} {within}", tested))
    for disease, reason in cohort.untrained.items():
        tables.append(Table(f"{disease} {within}", [], reason))
    if wanted.thorough:
        tables += [_curves(disease, comparison.curves) for disease in cohort.diseases]
        step = "Evaluating the balanced set"
        balanced = every_fold(_balanced(cohort, random), comparison, progress, step)
        for disease, tested in balanced.items():
            tables.append(table_of(f"{disease}, on a balanced set", tested))
    return tables


class Comparison:
    """Every method on one division into training and test patients."""

    def __init__(self, configs: dict[str, Hyperparameters], thorough: bool, seed: int) -> None:
        self.configs = configs
        self.thorough = thorough
        self.seed = seed
        # From the first fold, by method and disease.
        self.curves: dict[str, dict[str, list[float]]] = {}

    def __call__(self, cohort: Cohort) -> Tested:
        for name, config in self.configs.items():
            own = cohort if config.findings else replace(cohort, entries=[])
            # Seeded apart, so that asking for more methods changes none of the others.
            with seeded(self.seed):
                fitted = fit(own, config)
            self.curves.setdefault(name, {n: one.curve for n, one in fitted.diseases.items()})
            yield from _whole_and_parts(own, fitted, name)
        yield from _as_shipped(cohort)
        yield from classical(cohort, self.thorough)
        if self.thorough:
            with seeded(self.seed):
                tested = list(sequential(cohort))
            yield from tested


def _whole_and_parts(cohort: Cohort, fitted: Fitted, method: str) -> Tested:
    """What a part adds is seen by blending the others anew."""
    for disease, prediction in predicted_on_test_fold(cohort, fitted.predictor):
        yield method, disease, expit(prediction.logits)
        parts = prediction.parts
        if "starter" in parts:
            yield "the blend without the starter", disease, expit(parts["linear"])
            continue
        for left_out in parts if len(parts) > 1 else ():
            rest = {name: logits for name, logits in parts.items() if name != left_out}
            blend = fitted.diseases[disease].blend_of(list(rest))
            yield f"the blend without {_PARTS[left_out]}", disease, expit(blend(rest))


def _as_shipped(cohort: Cohort) -> Tested:
    """Neither is fitted. Where one gives no score, it gets the mean of its others."""
    test = cohort.exams.filter(fold=TEST_FOLD)
    for disease in cohort.diseases:
        examples = test.drop_nulls(f"{disease}_label")
        names = {"starter": "the starter", "published": str(DISEASES[disease].published)}
        for column, method in names.items():
            risks = 1 / (1 + (-examples[f"{disease}_{column}"]).exp())
            if risks.count():
                yield method, disease, risks.fill_null(strategy="mean").to_numpy()


def table_of(title: str, tested: pl.DataFrame) -> Table:
    rate = np.average(tested["label"].to_numpy(), weights=tested["weight"].to_numpy())
    rows: list[Row] = []
    for method in tested.drop("row", "patient_id", "date", "fold", "label", "weight"):
        if method.has_nulls():
            # Only some folds had onsets enough for this part.
            continue
        cut = float(np.quantile(method, 1 - rate))
        figures = {
            "AUROC": Tally.auroc,
            "PR-AUC": Tally.pr_auc,
            "F1": at_cut(cut, Confusion.f1),
            "Jaccard": at_cut(cut, Confusion.jaccard),
            "Brier": Tally.brier,
            "slope": Tally.slope,
            "observed/expected": Tally.observed_over_expected,
        }
        rows.append({"method": method.name, **estimate(tested, method.to_numpy(), figures)})
    note = (
        f"Five folds by patient: {tested.height:,} exams, {tested['label'].sum():,} followed by an "
        f"onset. For F1 and Jaccard each method flags its highest {rate:.1%}, the rate of onset."
    )
    note += " The starter and the Framingham score are as they ship, and are not recalibrated."
    return Table(title, rows, note)


def _balanced(cohort: Cohort, random: np.random.Generator) -> Cohort:
    """With as many examples that stay well as fall ill, in each fold."""
    exams = cohort.exams.with_columns(draw=random.permutation(cohort.exams.height))
    for disease in cohort.diseases:
        label = pl.col(f"{disease}_label")
        place = pl.col("draw").rank().over("fold", label)
        kept = label | (place <= label.sum().over("fold"))
        exams = exams.with_columns(
            pl.when(kept).then(label), pl.lit(1.0).alias(f"{disease}_weight")
        )
    return replace(cohort, exams=exams.drop("draw"))


def _curves(disease: str, curves: dict[str, dict[str, list[float]]]) -> Table:
    losses = zip_longest(*(curves[name][disease] for name in _ABLATIONS))
    rows: list[Row] = [
        {"round": number, **dict(zip(_ABLATIONS, row, strict=True))}
        for number, row in enumerate(losses, start=1)
    ]
    note = "The mean squared TD error in each round of ten steps, until training stopped."
    return Table(f"{disease}, loss curves", rows, note)
