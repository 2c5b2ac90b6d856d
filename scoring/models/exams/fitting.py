"""Fitting on all but the test fold: the encoder, then each disease's two models and their blend."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
import torch
from torch import Tensor

from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array, fit_logistic, with_intercept
from scoring.models.common.census import count_patients, require_outcomes
from scoring.models.common.folds import TEST_FOLD, TRAINING_FOLDS
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import MODEL
from scoring.models.exams.cohort.exams import examples_of
from scoring.models.exams.config import Design
from scoring.models.exams.features import FINDINGS, Bins, Histories, learnable, usable
from scoring.models.exams.linear import (
    Linear,
    Scale,
    fit_linear,
    from_single_exams,
    imitate,
    terms_of,
)
from scoring.models.exams.network.layers import Network
from scoring.models.exams.network.pretraining import pretrain
from scoring.models.exams.network.q_learning import Experience, learn
from scoring.models.exams.predictor import Blend, Disease, Predictor, State
from scoring.patient.ages import AgeRange

# Few onsets will do where single exams show this many patients with the disease, and without.
MIN_ONSETS, MIN_DIAGNOSED = 5, 75
# Under so many patients with an onset, a network would fit noise. The linear model serves alone.
FEW_ONSETS = 60
# Copies of the exams with this share of values masked, so that gaps at scoring are nothing new.
MASKED_SHARES = (0, 0, 0.15, 0.4)
# The blend starts from equal weights, and is held near them where outcomes are scarce.
BLEND_PENALTY = 8.0

_IN_TRAINING = pl.col("fold") != TEST_FOLD


@dataclass(frozen=True)
class Cohort:
    # Those with enough measurements.
    exams: pl.DataFrame
    attributes: list[str]
    diseases: list[str]
    # The other diseases, each with the reason.
    untrained: dict[str, str]


def cohort_of(exams: pl.DataFrame, horizon_years: int) -> Cohort:
    labelled = pl.any_horizontal(pl.col(f"{d}_label").is_not_null() for d in MODEL.outcome_names)
    attributes = learnable(exams.filter(_IN_TRAINING, labelled))
    measured, untrained = usable(exams, attributes), {}
    for disease in MODEL.outcome_names:
        outcome = f"new {disease} within {horizon_years} years of an exam"
        try:
            require_onsets(exams, disease, outcome)
            require_onsets(measured, disease, f"{outcome} that has two common measurements")
        except NotReady as error:
            untrained[disease] = str(error)
    if len(untrained) == len(MODEL.outcome_names):
        raise NotReady(
            f"{' '.join(untrained.values())} Import more years, or try another --horizon-years. "
            "Where only the exams' flags tell of a diagnosis, set it near the gap between exams."
        )
    return Cohort(
        measured, attributes, [d for d in MODEL.outcome_names if d not in untrained], untrained
    )


def require_onsets(exams: pl.DataFrame, disease: str, outcome: str) -> None:
    diagnosed = count_patients(exams.select("patient_id", label=f"{disease}_now"))
    examples = examples_of(exams, disease)
    if min(diagnosed) >= MIN_DIAGNOSED:
        require_outcomes(examples, outcome, MIN_ONSETS)
    else:
        require_outcomes(examples, outcome)


@dataclass
class Fitted:
    predictor: Predictor
    # The diseases with FEW_ONSETS.
    few: list[str]
    # The first Q-network's loss in each round, by disease.
    curves: dict[str, list[float]] = field(default_factory=dict)


def fit(cohort: Cohort, design: Design) -> Fitted:
    exams = cohort.exams.filter(_IN_TRAINING)
    examples = {disease: examples_of(exams, disease) for disease in cohort.diseases}
    ages = AgeRange.of(exams[pl.concat(known["row"] for known in examples.values())])
    bins = Bins.fit(exams, cohort.attributes)
    positions = bins.positions(exams)
    few = [d for d in examples if design.blended and _has_few_onsets(exams, d)]
    network = Network(len(cohort.attributes), [d for d in examples if d not in few], design)
    if design.pretrained and len(network.agents):
        flags = exams.select(f"{disease}_now" for disease in MODEL.outcome_names)
        pretrain(network.encoder, positions, torch.tensor(flags.cast(pl.Float32).to_numpy()))
    diseases, curves = {}, {}
    for name, known in examples.items():
        histories = Histories(exams, tensor_of(known["row"]))
        learned = served = np.zeros(known.height)
        if name not in few:
            experience = _experience(network.eval(), positions, histories, known, design)
            learned, curves[name] = _fit_agents(network.members(name), experience, known, design)
            served = network.logits(name, experience.states[0]).double().numpy()
        diseases[name] = _fit_disease(name, positions, histories, known, learned, served, design)
    state = State(design=design, bins=bins, ages=ages, diseases=diseases)
    return Fitted(Predictor(state, network.eval()), few, curves)


def _has_few_onsets(exams: pl.DataFrame, disease: str) -> bool:
    """And enough single exams to stand in for them."""
    diagnosed, _ = count_patients(exams.select("patient_id", label=f"{disease}_now"))
    onsets, _ = count_patients(examples_of(exams, disease))
    return onsets < FEW_ONSETS and diagnosed >= MIN_DIAGNOSED / 2


def _experience(
    network: Network,
    positions: Tensor,
    histories: Histories,
    examples: pl.DataFrame,
    design: Design,
) -> Experience:
    def view(masked_share: float) -> Tensor:
        masked = positions.masked_fill(torch.rand(positions.shape) < masked_share, torch.nan)
        return network.states(masked, histories)

    views = {
        share: view(share) for share in dict.fromkeys(MASKED_SHARES if design.dropout else [0])
    }
    last = tensor_of(examples["patient_id"].is_last_distinct())
    return Experience(
        states=torch.stack([views.get(share, views[0]) for share in MASKED_SHARES]),
        labels=tensor_of(examples["label"]),
        weights=tensor_of(examples["weight"]).float(),
        following=torch.arange(1, examples.height + 1).masked_fill(last, -1),
    )


def _fit_agents(
    agents: list[torch.nn.Module], experience: Experience, examples: pl.DataFrame, design: Design
) -> tuple[Array, list[float]]:
    """Each stops early on the fold that it has not seen. Gives those folds' logits."""
    folds, logits, curves = tensor_of(examples["fold"]), torch.zeros(examples.height), []
    for fold, agent in zip(TRAINING_FOLDS, agents, strict=True):
        unseen = folds == fold
        training, validation = (~unseen).nonzero()[:, 0], unseen.nonzero()[:, 0]
        curves.append(learn(agent, experience, training, validation, design))
        logits[unseen] = agent(experience.states[0, unseen])[1].detach()
    return logits.double().numpy(), curves[0]


def _fit_disease(
    name: str,
    positions: Tensor,
    histories: Histories,
    examples: pl.DataFrame,
    learned: Array,
    served: Array,
    design: Design,
) -> Disease:
    """`learned` is the network's logits out of fold, and `served` those of its average."""
    labels, weights, folds = (examples[c].to_numpy() for c in ("label", "weight", "fold"))
    ill = histories.exams[f"{name}_now"]
    scale = Scale.fit(positions[~tensor_of(ill.fill_null(False))])
    values, later = scale(positions), np.asarray(histories.chosen > histories.first)
    terms = terms_of(values, histories)
    stated = Histories(histories.exams, tensor_of(ill.is_not_null().arg_true()))
    others = stated.findings() * torch.tensor([about != name for about, _ in FINDINGS])
    single = from_single_exams(values[stated.chosen], others, ill.drop_nulls().to_numpy())

    def linear_on(rows: Array) -> Linear:
        return fit_linear(terms[rows], later[rows], labels[rows], weights[rows], single)

    linear, blend = linear_on(folds >= 0), Blend(network=0, linear=1, intercept=0)
    if learned.any():
        scaling = Calibration.fit(learned, labels, weights)
        blend = Blend(network=scaling.slope, linear=0, intercept=scaling.intercept)
    if learned.any() and design.blended:
        unseen = np.zeros(len(labels))
        for fold in TRAINING_FOLDS:
            own = folds == fold
            unseen[own] = linear_on(~own)(terms[own], later[own])
        both = with_intercept(blend(learned, unseen), unseen)
        penalties = np.array([BLEND_PENALTY, BLEND_PENALTY, 0])
        start = np.array([0.5, 0.5, 0])
        network, own_weight, intercept = start + fit_logistic(
            both, labels, weights / weights.mean(), penalties, both @ start
        )
        blend = Blend(
            network=network * blend.network,
            linear=own_weight,
            intercept=network * blend.intercept + intercept,
        )
    explainer, fidelity = imitate(terms, later, blend(served, linear(terms, later)))
    return Disease(scale=scale, linear=linear, blend=blend, explainer=explainer, fidelity=fidelity)
