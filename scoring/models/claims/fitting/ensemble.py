"""Training the ensemble: a network and a regression for each training fold, which checks them."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch

from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.definitions import Demographic
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.fitting.linear import fit_regression
from scoring.models.claims.fitting.priors import Prior, is_known
from scoring.models.claims.fitting.selection import most_correlated
from scoring.models.claims.network.layers import Member, Network
from scoring.models.claims.network.sgd import train_member
from scoring.models.claims.predictor import Parts
from scoring.models.common.folds import TRAINING_FOLDS


@dataclass(frozen=True)
class Ensemble:
    network: Network
    # For each column of the inputs: its mean, and its mean effect in the regressions. That is in
    # one of the two, and both are all 0 without a linear part.
    means: Array
    known: Array
    others: Array
    # For each example, from the member that was not trained on it. With fewer members than folds,
    # the other folds have NaN.
    out_of_fold: Parts


def train_ensemble(
    inputs: FeatureMatrix,
    examples: pl.DataFrame,
    hyperparameters: Hyperparameters,
    prior: Prior | None,
) -> Ensemble:
    """`prior` is for the known risk factors. Without it there is no regression."""
    labels = examples["label"].to_numpy()
    weights = examples["weight"].to_numpy()
    # One onset shows in several examples, and must count once against the prior.
    per_onset = weights * _effective_onsets(examples) / weights[labels].sum()
    means = weights @ inputs.values / weights.sum()
    known = np.flatnonzero([bool(prior) and is_known(feature) for feature in inputs.features])
    candidates = np.flatnonzero(network_reads(inputs, bool(prior)))

    network = Network(hyperparameters)
    effects = np.zeros(len(inputs.features))
    parts = Parts(*np.zeros((3, examples.height)))
    parts.network[:] = np.nan
    for fold, member in zip(TRAINING_FOLDS, network.members, strict=False):
        is_validation = (examples["fold"] == fold).to_numpy()
        training = ~is_validation
        # Selection is repeated for each member, or it would flatter the fold that calibrates.
        values = inputs.values[training][:, candidates]
        strongest = most_correlated(
            values, labels[training], weights[training], len(member.columns)
        )
        del values
        selected = candidates[strongest]

        offset = np.zeros(examples.height)
        if prior:
            columns = np.concatenate([known, np.setdiff1d(selected, known)])
            centred = inputs.values[:, columns].toarray()
            centred -= means[columns]
            found = fit_regression(centred, labels, per_onset, is_validation, prior)
            effects[columns] += found.effects / len(network.members)
            offset = centred[:, : len(known)] @ found.effects[: len(known)]
            parts.known[is_validation] = offset[is_validation]
            parts.others[is_validation] = (found(centred) - offset - found.intercept)[is_validation]
            del centred

        member.columns = torch.from_numpy(selected)
        dense = torch.from_numpy(inputs.values[:, selected].toarray())
        parts.network[is_validation] = _fit_member(
            member, dense, offset, examples, is_validation, hyperparameters
        )
        del dense
    of_known = np.isin(np.arange(len(effects)), known)
    return Ensemble(network, means, effects * of_known, effects * ~of_known, parts)


def _effective_onsets(examples: pl.DataFrame) -> float:
    """Kish's effective sample size: how many onsets of equal weight would tell as much."""
    cases = examples.filter("label").group_by("patient_id").agg(pl.col("weight").sum())
    weights = cases["weight"].sort().to_numpy()
    return float(weights.sum() ** 2 / (weights @ weights))


def network_reads(inputs: FeatureMatrix, has_regression: bool) -> Array:
    """For each column. A regression takes the known risk factors, and shares only age and sex."""
    is_held = np.array([has_regression and is_known(feature) for feature in inputs.features], bool)
    return np.asarray(~is_held | inputs.are_of(Demographic))


def _fit_member(
    member: Member,
    selected: torch.Tensor,
    offset: Array,
    examples: pl.DataFrame,
    is_validation: Array,
    hyperparameters: Hyperparameters,
) -> Array:
    """Scale and train on all but the validation rows, and give the logits of those."""
    labels = examples["label"].to_numpy()
    weights = examples["weight"].to_numpy()
    member.fit_scaling(selected[~is_validation])
    train_member(member, selected, offset, labels, weights, is_validation, hyperparameters)
    with torch.no_grad():
        return np.asarray(member(selected[is_validation]), dtype=np.float64)
