"""Training the ensemble: one network for each training fold, which is that network's validation."""

import numpy as np
import polars as pl
import torch
from scipy.sparse import csr_array

from scoring.evaluation.logistic import Array
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.fitting.selection import most_correlated
from scoring.models.claims.network.layers import Member, Network
from scoring.models.claims.network.sgd import train_member
from scoring.models.common.folds import TRAINING_FOLDS


def train_ensemble(
    inputs: csr_array, examples: pl.DataFrame, hyperparameters: Hyperparameters
) -> tuple[Network, Array]:
    """Also gives each example's logit from the member that was not trained on it.

    With fewer members than folds, the logits of the other folds are NaN.
    """
    network = Network(hyperparameters)
    logits = np.full(examples.height, np.nan)
    for fold, member in zip(TRAINING_FOLDS, network.members, strict=False):
        is_validation = (examples["fold"] == fold).to_numpy()
        logits[is_validation] = _fit(member, inputs, examples, is_validation, hyperparameters)
    return network, logits


def _fit(
    member: Member,
    inputs: csr_array,
    examples: pl.DataFrame,
    is_validation: Array,
    hyperparameters: Hyperparameters,
) -> Array:
    """Select, scale and train on all but the validation rows, and give the logits of those."""
    labels = examples["label"].to_numpy()
    weights = examples["weight"].to_numpy()
    training = ~is_validation
    # Selection is repeated for each member, or it would flatter the fold that calibrates.
    columns = most_correlated(
        inputs[training], labels[training], weights[training], hyperparameters.features
    )
    member.columns = torch.from_numpy(columns)
    selected = torch.from_numpy(inputs[:, columns].toarray())
    member.fit_scaling(selected[training])
    train_member(member, selected, labels, weights, is_validation, hyperparameters)
    with torch.no_grad():
        return np.asarray(member(selected[is_validation]), dtype=np.float64)
