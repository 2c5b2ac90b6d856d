"""Fitting one outcome: the features, the ensemble, its blend, cut points and the explainer."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.definitions import CLAIMS_IN_A_YEAR, diagnoses_and_drugs
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.ranges import within_ranges
from scoring.models.claims.features.risk_factors import is_cardiovascular
from scoring.models.claims.features.words import describe
from scoring.models.claims.fitting.cut_points import ValidationRisks, resolve_cut_points
from scoring.models.claims.fitting.ensemble import network_reads, train_ensemble
from scoring.models.claims.fitting.explainer import fit_explainer, highest_values
from scoring.models.claims.fitting.linear import log_loss
from scoring.models.claims.fitting.priors import Prior, is_known
from scoring.models.claims.fitting.ranges import ranges_of, winsorized
from scoring.models.claims.fitting.selection import common_families, common_features
from scoring.models.claims.predictor import Parts, Predictor
from scoring.models.claims.starter.equation import Profile
from scoring.models.claims.state import Learned, Linear
from scoring.models.common.starters import suits
from scoring.patient.ages import AgeRange

# The validation folds choose the network's share from these.
_NETWORK_SHARES = (0.25, 0.5, 0.75)


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    # The examples that some member was not trained on, and that member's log odds for each.
    validation: pl.DataFrame
    out_of_fold: Parts

    def calibrated(self, out_of_fold: Array) -> Calibration:
        """For any mix of the parts."""
        return _calibration(out_of_fold, self.validation)


def starter_for(outcome: Outcome, options: TrainingOptions) -> Profile | None:
    """Stroke has one, unless the site has given it the codes of another disease."""
    has_one = outcome.name == STROKE.name and suits(STROKE, options)
    return Profile.published() if has_one and options.method == "default" else None


def fit(
    outcome: Outcome,
    options: TrainingOptions,
    training: Dataset,
    hyperparameters: Hyperparameters,
    starter: Profile | None,
) -> Fitted:
    """The dataset holds training patients alone, in the training folds."""
    ages = AgeRange.of(training.examples)
    # Each step replaces the matrix, of which a large site has room for few copies.
    inputs = common_features(training)
    ranges = ranges_of(inputs, training.examples["weight"].to_numpy(), ages)
    inputs = winsorized(inputs, training.patient_numbers())
    inputs = within_ranges(inputs, ranges)
    most_claims_a_year = inputs.column(CLAIMS_IN_A_YEAR).max()
    if hyperparameters.logarithms:
        inputs = inputs.with_logarithms()

    held = is_cardiovascular(options.codes_of(outcome))
    known = [feature for feature in inputs.features if is_known(feature)]
    prior = Prior.of(known, held, starter) if hyperparameters.whole_record else None
    count = min(hyperparameters.features, int(network_reads(inputs, bool(prior)).sum()))
    hyperparameters = hyperparameters.model_copy(update={"features": count})
    ensemble = train_ensemble(inputs, training.examples, hyperparameters, prior)

    network = ensemble.network
    used = network.drop_unused_columns(keep=np.flatnonzero(ensemble.known).tolist())
    inputs = inputs.select([inputs.features[column] for column in used])
    means = ensemble.means[used]
    linear = None
    if prior:
        linear = _linear(inputs, ensemble.known[used], ensemble.others[used], means)

    has_logit = ~np.isnan(ensemble.out_of_fold.network)
    validation = training.examples.filter(has_logit)
    parts = ensemble.out_of_fold.rows(has_logit)
    share = _best_share(parts, validation) if linear else 1
    logits = parts.blended(share)
    calibration = _calibration(logits, validation)
    risks = ValidationRisks.of(validation, calibration(logits))

    state = Learned(
        hyperparameters=hyperparameters,
        features=inputs.features,
        words=[(concept, describe(concept)) for concept in diagnoses_and_drugs(inputs.features)],
        families=common_families(training),
        ages=ages,
        most_claims_a_year=most_claims_a_year,
        ranges=ranges,
        linear=linear,
        network_share=share,
        logits=(logits.min(), logits.max()),
        calibration=calibration,
        explainer=fit_explainer(inputs, means, network, linear, share, calibration, held),
        operating_points=risks.operating_points(),
        cut_points=resolve_cut_points(options.chosen_cut_points(outcome), risks),
    )
    return Fitted(Predictor(state, network), validation, parts)


def _linear(inputs: FeatureMatrix, known: Array, others: Array, means: Array) -> Linear:
    return Linear(
        known=known.tolist(),
        others=others.tolist(),
        means=means.tolist(),
        highest=highest_values(inputs),
    )


def _calibration(logits: Array, examples: pl.DataFrame) -> Calibration:
    return Calibration.fit(logits, examples["label"].to_numpy(), examples["weight"].to_numpy())


def _best_share(parts: Parts, examples: pl.DataFrame) -> float:
    def loss(share: float) -> float:
        logits = parts.blended(share)
        line = _calibration(logits, examples)
        calibrated = line.slope * logits + line.intercept
        return log_loss(calibrated, examples["label"].to_numpy(), examples["weight"].to_numpy())

    return min(_NETWORK_SHARES, key=loss)
