"""Fitting the whole model, on every fold but the test fold.

First the bins are chosen and the encoder is pre-trained, both on single exams. Then each disease
gets, in this order:

1. Four Q-networks. The first learns from folds 2, 3 and 4 and predicts fold 1, the second predicts
   fold 2, and so on. So every example has an out-of-fold logit. In scoring, the four are averaged.
2. A linear model on all four folds, and out-of-fold logits from it in the same way.
3. A blend of the two, learned from those out-of-fold logits.
4. A linear surrogate of that blend, which gives the reasons.

A disease with few onsets gets no Q-networks, and the paper's method gives the linear model no
weight.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl
import torch
from torch import Tensor

from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TEST_FOLD, TRAINING_FOLDS
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import DISEASES
from scoring.models.exams.bins import Bins
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.cohort.selection import Cohort, has_few_onsets
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.linear.regression import (
    Linear,
    fit_explainer,
    fit_linear,
    prevalence_effects,
)
from scoring.models.exams.linear.terms import Scale, terms_of
from scoring.models.exams.network.ensemble import EnsembleFit, fit_ensemble
from scoring.models.exams.network.layers import Network
from scoring.models.exams.network.pretraining import pretrain
from scoring.models.exams.predictor import Disease, Predictor, State
from scoring.models.exams.stacking import Blend
from scoring.patient.ages import AgeRange


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    # The diseases that have too few onsets for a network.
    linear_only: list[str]
    # The first Q-network's loss in each round, by disease.
    curves: dict[str, list[float]]


def fit(cohort: Cohort, config: Hyperparameters) -> Fitted:
    exams = cohort.exams.remove(fold=TEST_FOLD)
    examples_by_disease = {disease: examples_of(exams, disease) for disease in cohort.diseases}
    bins = Bins.fit(exams, cohort.attributes)
    positions = bins.positions(exams)

    linear_only = [
        name for name in cohort.diseases if config.blended and has_few_onsets(exams, name)
    ]
    with_networks = [name for name in cohort.diseases if name not in linear_only]
    network = Network(len(cohort.attributes), with_networks, config)
    if config.pretrained and with_networks:
        diagnoses = exams.select(f"{disease}_now" for disease in DISEASES).cast(pl.Float32)
        pretrain(network.encoder, positions, torch.tensor(diagnoses.to_numpy()))

    diseases = {}
    curves = {}
    for name, examples in examples_by_disease.items():
        histories = Histories(exams, tensor_of(examples["row"]))
        ensemble = None
        if name in with_networks:
            ensemble = fit_ensemble(network, name, positions, histories, examples, config)
            curves[name] = ensemble.curve
        diseases[name] = _fit_disease(name, positions, histories, examples, ensemble, config)

    labelled_rows = pl.concat(examples["row"] for examples in examples_by_disease.values())
    ages = AgeRange.of(exams[labelled_rows])
    state = State(design=config, bins=bins, ages=ages, diseases=diseases)
    return Fitted(Predictor(state, network.eval()), linear_only, curves)


def _fit_disease(
    name: str,
    positions: Tensor,
    histories: Histories,
    examples: pl.DataFrame,
    ensemble: EnsembleFit | None,
    config: Hyperparameters,
) -> Disease:
    """Steps 2 to 4."""
    labels = examples["label"].to_numpy()
    weights = examples["weight"].to_numpy()
    folds = examples["fold"].to_numpy()
    diagnosed = tensor_of(histories.exams[f"{name}_now"].fill_null(False))
    scale = Scale.fit(positions[~diagnosed])
    values = scale(positions)
    terms = terms_of(values, histories)
    is_later = histories.is_later
    prevalence = _prevalence_effects(name, values, histories.exams)

    def fit_linear_on(rows: Array) -> Linear:
        return fit_linear(terms[rows], is_later[rows], labels[rows], weights[rows], prevalence)

    def linear_out_of_fold() -> Array:
        logits = np.zeros(len(labels))
        for fold in TRAINING_FOLDS:
            left_out = folds == fold
            logits[left_out] = fit_linear_on(~left_out)(terms[left_out], is_later[left_out])
        return logits

    linear = fit_linear(terms, is_later, labels, weights, prevalence)
    if ensemble is None:
        blend = Blend.linear_alone()
    elif config.blended:
        blend = Blend.stacked(ensemble.out_of_fold, linear_out_of_fold(), labels, weights)
    else:
        blend = Blend.network_alone(ensemble.out_of_fold, labels, weights)

    network_logits = ensemble.averaged if ensemble else np.zeros(len(labels))
    logits = blend(network_logits, linear(terms, is_later))
    explainer, fidelity = fit_explainer(terms, is_later, logits)
    return Disease(scale=scale, linear=linear, blend=blend, explainer=explainer, fidelity=fidelity)


def _prevalence_effects(disease: str, values: Tensor, exams: pl.DataFrame) -> Array:
    """From every exam that says whether the patient has the disease, followed up or not."""
    diagnosed = exams[f"{disease}_now"]
    stated = Histories(exams, tensor_of(diagnosed.is_not_null().arg_true()))
    # The disease's own diagnosis is among the findings, and would give the answer away.
    is_own = torch.tensor([finding.about == disease for finding in FINDINGS])
    findings = stated.findings().masked_fill(is_own, 0)
    return prevalence_effects(values[stated.chosen], findings, diagnosed.drop_nulls().to_numpy())
