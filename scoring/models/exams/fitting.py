"""Fitting the whole model, on every fold but the test fold.

First the bins are chosen and the encoder is pre-trained, both on single exams. The encoder begins
as the diabetes starter's. Then each disease gets, in this order:

1. Four Q-networks. The first learns from folds 2, 3 and 4 and predicts fold 1, the second predicts
   fold 2, and so on. So every example has an out-of-fold logit. In scoring, the four are averaged.
2. A linear model on all four folds, and out-of-fold logits from it in the same way. It begins as
   the disease's starter.
3. Boosted trees, likewise.
4. A blend of those, learned from their out-of-fold logits.
5. A linear surrogate of that blend, which gives the reasons.

With few onsets there are no trees. With fewer still there are no Q-networks, and the linear model
is blended with the starter itself. The paper's method has the Q-networks alone.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch

from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TEST_FOLD, TRAINING_FOLDS
from scoring.models.common.tensors import tensor_of
from scoring.models.common.trees import Trees
from scoring.models.exams import DISEASES
from scoring.models.exams.bins import Bins
from scoring.models.exams.cohort.exams import examples_of, up_to_last_example
from scoring.models.exams.cohort.selection import ONSETS_FOR_NETWORK, Cohort, count_onsets
from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.directions import signs_of
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.linear.priors import priors_of
from scoring.models.exams.linear.regression import Linear, fit_explainer, fit_linear
from scoring.models.exams.linear.terms import Scale, terms_of
from scoring.models.exams.network.ensemble import fit_ensemble
from scoring.models.exams.network.layers import Network
from scoring.models.exams.network.pretraining import pretrain
from scoring.models.exams.predictor import Disease, Predictor, State, tree_inputs
from scoring.models.exams.stacking import Blend, Parts
from scoring.models.exams.starters.warm_start import WarmStart, shares_for
from scoring.patient.ages import AgeRange

# Under so many patients with an onset, they would fit noise.
ONSETS_FOR_TREES = 300
TREES = 100


@dataclass(frozen=True)
class FittedDisease:
    disease: Disease
    # The training examples, and each part's logits for them from a fit to the other folds.
    # Without a network, none are needed.
    examples: pl.DataFrame
    out_of_fold: Parts
    # The first Q-network's loss in each round.
    curve: list[float]

    def blend_of(self, names: list[str]) -> Blend:
        """What the blend would have been with only these parts."""
        return _blend({name: self.out_of_fold[name] for name in names}, self.examples)


@dataclass(frozen=True)
class Fitted:
    predictor: Predictor
    diseases: dict[str, FittedDisease]

    @property
    def linear_only(self) -> list[str]:
        """The diseases that have too few onsets for a network."""
        return [name for name, found in self.diseases.items() if "network" not in found.out_of_fold]


def fit(cohort: Cohort, config: Hyperparameters) -> Fitted:
    if not cohort.diseases:
        nothing = State(design=config, bins=Bins(edges={}), ages=None, diseases={})
        return Fitted(Predictor(nothing, nothing.new_network()), {})
    exams = cohort.exams.remove(fold=TEST_FOLD)
    typical = exams.filter("typical", "usable")
    bins = Bins.fit(typical, cohort.attributes)
    if not config.one_hot:
        bins = bins.evened()
    with_networks = [
        name
        for name in cohort.diseases
        if not config.blended or count_onsets(examples_of(exams, name)) >= ONSETS_FOR_NETWORK
    ]
    network = Network(len(cohort.attributes), with_networks, config, len(cohort.entries))
    if config.pretrained and with_networks:
        steps = config.pretraining_steps
        if config.blended and (starter := cohort.starters.diabetes):
            network.encoder.start_from(
                starter.network.encoder, starter.state.attributes, cohort.attributes
            )
            steps //= 2
        diagnoses = torch.tensor(
            typical.select(f"{disease}_now" for disease in DISEASES).cast(pl.Float32).to_numpy()
        )
        pretrain(network.encoder, bins.positions(typical), diagnoses, config.restored_share, steps)

    training = replace(cohort, exams=exams)
    diseases = {
        name: _fit_disease(name, training, bins, network, config) for name in cohort.diseases
    }
    labelled = pl.any_horizontal(pl.col(f"{name}_label").is_not_null() for name in cohort.diseases)
    # The starters know the ages of those who have not been followed yet.
    on_starters = all(fitted.disease.blend.starter for fitted in diseases.values())
    state = State(
        design=config,
        bins=bins,
        entries=cohort.entries,
        ages=AgeRange.of(exams if on_starters else exams.filter(labelled)),
        diseases={name: fitted.disease for name, fitted in diseases.items()},
    )
    return Fitted(Predictor(state, network.eval(), cohort.starters.models()), diseases)


def _fit_disease(
    name: str, cohort: Cohort, bins: Bins, network: Network, config: Hyperparameters
) -> FittedDisease:
    """The cohort has the training folds alone."""
    training = cohort.exams
    typical = training.filter("typical", "usable")
    scale = Scale.fit(bins.positions(typical.remove(pl.col(f"{name}_now"))))
    start = WarmStart(name, cohort, training) if name in cohort.starters.models() else None
    effects = start.effects(bins, scale) if start else None
    alone = Histories.alone(typical, cohort.entries)
    priors = priors_of(name, scale(bins.positions(typical)), alone, effects)

    exams = up_to_last_example(training, name)
    examples = examples_of(exams, name)
    histories = Histories(exams, tensor_of(examples["row"]), cohort.entries)
    positions = bins.positions(exams)
    values = scale(positions)
    # They are worked out in single precision, so nothing is lost.
    terms = np.concatenate(
        [terms_of(values[own], part).astype(np.float32) for _, part, own in histories.in_parts()]
    )
    is_later = histories.is_later
    labels = examples["label"].to_numpy()
    weights = _weights_of(examples)
    signs = signs_of(cohort.attributes)
    # Every finding is of a risk factor.
    finding_signs = [1] * (len(FINDINGS) + len(cohort.entries))

    def fit_linear_on(rows: Array | slice) -> Linear:
        return fit_linear(terms[rows], is_later[rows], labels[rows], weights[rows], priors, signs)

    def fit_trees_on(rows: Array | slice) -> Trees:
        return Trees.fit(
            inputs[rows], labels[rows], weights[rows], 2 * signs + finding_signs, TREES
        )

    linear = fit_linear_on(slice(None))
    trees = None
    curve: list[float] = []
    out_of_fold = {}
    as_scored = {}
    if name in network.agents:
        ensemble = fit_ensemble(network, name, positions, histories, examples, config)
        curve = ensemble.curve
        out_of_fold["network"] = ensemble.out_of_fold
        as_scored["network"] = ensemble.averaged
    if config.blended and out_of_fold:
        out_of_fold["linear"] = _out_of_fold(
            examples, lambda rest: fit_linear_on(rest)(terms[~rest], is_later[~rest])
        )
    if config.blended:
        as_scored["linear"] = linear(terms, is_later)
    if config.blended and count_onsets(examples) >= ONSETS_FOR_TREES:
        inputs = tree_inputs(positions, histories)
        trees = fit_trees_on(slice(None))
        out_of_fold["trees"] = _out_of_fold(
            examples, lambda rest: fit_trees_on(rest)(inputs[~rest])
        )
        as_scored["trees"] = trees(inputs)

    blend = _blend(out_of_fold, examples)
    if start and not out_of_fold:
        as_scored["starter"] = start.logits(histories)
        blend = Blend.fixed(shares_for(count_onsets(examples)), as_scored, labels, weights)
        # The examples are too few to show all that the starter reads, so others give the reasons.
        terms = terms_of(scale(bins.positions(training)), start.at_risk)
        is_later = start.at_risk.is_later
        as_scored = {"linear": linear(terms, is_later), "starter": start.logits_at_risk}
    explainer, fidelity = fit_explainer(terms, is_later, blend(as_scored), signs)
    disease = Disease(
        scale=scale, linear=linear, trees=trees, blend=blend, explainer=explainer, fidelity=fidelity
    )
    return FittedDisease(disease, examples, out_of_fold, curve)


def _blend(out_of_fold: Parts, examples: pl.DataFrame) -> Blend:
    if set(out_of_fold) <= {"linear"}:
        # A regression is calibrated already, and a few onsets would only disturb that.
        return Blend(linear=1)
    few_onsets = count_onsets(examples) < ONSETS_FOR_TREES
    labels = examples["label"].to_numpy()
    return Blend.stacked(out_of_fold, labels, _weights_of(examples), few_onsets)


def _out_of_fold(examples: pl.DataFrame, fit_and_test: Callable[[Array], Array]) -> Array:
    """`fit_and_test` is given the rows to fit to, and gives the logits of the others."""
    logits = np.zeros(examples.height)
    for fold in TRAINING_FOLDS:
        rest = (examples["fold"] != fold).to_numpy()
        logits[~rest] = fit_and_test(rest)
    return logits


def _weights_of(examples: pl.DataFrame) -> Array:
    """An onset weighs 1 on average, so penalties mean the same however the rest were sampled."""
    return (examples["weight"] / examples.filter("label")["weight"].mean()).to_numpy()
