"""Training the exams model: pre-train the encoder, then learn and calibrate each disease."""

import numpy as np
import polars as pl
import torch
from safetensors.torch import save
from torch import Tensor

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, Metrics, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.metrics import measure
from scoring.models.ages import AgeRange
from scoring.models.diagnoses import dated_diagnoses
from scoring.models.exams import MODEL
from scoring.models.exams.cohort import first_diagnosed, onset_examples
from scoring.models.exams.features import ATTRIBUTES, Bins, enough_measures, exams_of, learnable
from scoring.models.exams.learning import Experience, learn
from scoring.models.exams.network import Network, Sizes
from scoring.models.exams.pretraining import pretrain
from scoring.models.exams.scorer import State
from scoring.models.tensors import tensor_of
from scoring.models.training import (
    TEST_FOLD,
    TRAINING_FOLDS,
    at_most,
    deal_folds,
    require_outcomes,
    seeded,
)

# Bounds time and memory.
MAX_PATIENTS = 30_000
# Copies of the exams with this share of values masked, so that gaps at scoring are nothing new.
MASKED_SHARES = (0, 0, 0.15, 0.4)

_IN_TRAINING = pl.col("fold") != TEST_FOLD


def train(records: Records, options: TrainingOptions) -> Artifact:
    with seeded(options.seed) as random:
        exams, untrained = _labelled_exams(records, options, random)
        diseases = [disease for disease in MODEL.outcomes if disease not in untrained]
        exams = deal_folds(exams, [f"{disease}_label" for disease in diseases], random)
        labelled = pl.any_horizontal(pl.col(f"{d}_label").is_not_null() for d in diseases)
        attributes = learnable(exams.filter(_IN_TRAINING, labelled))
        exams = exams.filter(enough_measures(attributes))
        for disease in diseases:
            require_outcomes(_examples(exams, disease), f"{disease} and enough measurements")
        seen = exams.filter(_IN_TRAINING)
        bins, sizes = Bins.fit(seen, attributes), Sizes()
        network = Network(len(attributes), diseases, sizes)
        pretrain(
            network.encoder,
            bins.positions(seen),
            torch.tensor(seen.select(MODEL.outcomes).cast(pl.Float32).to_numpy()),
        )
        fitted = {d: _fit_disease(network, bins, exams, d) for d in diseases}
    state = State(
        sizes=sizes,
        bins=bins,
        ages=AgeRange.of(seen.filter(labelled)["age"]),
        calibrations={disease: calibration for disease, (calibration, _) in fitted.items()},
    )
    remarks = [_label_origin(records["visits"], disease) for disease in diseases]
    if masked := [name for name in ATTRIBUTES if name not in attributes]:
        remarks.append(f"Too rare to learn, so ignored in scoring: {', '.join(masked)}.")
    metrics = {disease: measured for disease, (_, measured) in fitted.items()}
    card = Card(options=options, metrics=metrics, untrained=untrained, remarks=remarks)
    return Artifact(card, state.model_dump(mode="json"), save(network.state_dict()))


def _labelled_exams(
    records: Records, options: TrainingOptions, random: np.random.Generator
) -> tuple[pl.DataFrame, dict[str, str]]:
    """Exams with each disease's onset label and weight, and the diseases with too few."""
    exams = exams_of(records)
    chosen = at_most(exams.select("patient_id").unique(maintain_order=True), MAX_PATIENTS, random)
    exams = exams.join(chosen, on="patient_id", maintain_order="left").with_row_index("row")
    diagnoses = dated_diagnoses(records["claims"].join(chosen, on="patient_id"))
    untrained = {}
    for disease in MODEL.outcomes:
        codes, years = getattr(options.code_sets, disease), options.horizon_years
        examples = onset_examples(exams, diagnoses, disease, codes, years)
        try:
            require_outcomes(examples, f"new {disease} within {years} years of an exam")
        except NotReady as error:
            untrained[disease] = str(error)
        named = examples.select("row", pl.col("label", "weight").name.prefix(f"{disease}_"))
        # The flag becomes "diagnosed by now" from any source, which pre-training learns to tell.
        diagnosed = first_diagnosed(exams, diagnoses, disease, codes)
        ill = pl.when(pl.col("diagnosed_on") <= pl.col("date")).then(True).otherwise(disease)
        exams = (
            exams.join(named, on="row", how="left")
            .join(diagnosed, on="patient_id", how="left")
            .with_columns(ill.alias(disease))
            .drop("diagnosed_on")
            .sort("row")
        )
    if len(untrained) == len(MODEL.outcomes):
        raise NotReady(
            f"{' '.join(untrained.values())} The outcome is read at a later exam, so set "
            "--horizon-years near the usual gap between exams."
        )
    return exams, untrained


def _examples(exams: pl.DataFrame, disease: str) -> pl.DataFrame:
    columns = {"label": f"{disease}_label", "weight": f"{disease}_weight"}
    return exams.select("patient_id", "fold", **columns).with_row_index().drop_nulls("label")


def _fit_disease(
    network: Network, bins: Bins, exams: pl.DataFrame, disease: str
) -> tuple[Calibration, Metrics]:
    """Each Q-network stops early on the fold it has not seen, and those folds calibrate."""
    examples = _examples(exams, disease)
    positions, rows = bins.positions(exams), tensor_of(examples["index"])

    def view(masked_share: float) -> Tensor:
        masked = positions.masked_fill(torch.rand(positions.shape) < masked_share, torch.nan)
        return network.states(masked, exams["patient_id"], rows)

    last = tensor_of(examples["patient_id"].is_last_distinct())
    experience = Experience(
        states=torch.stack([view(share) for share in MASKED_SHARES]),
        labels=tensor_of(examples["label"]),
        weights=tensor_of(examples["weight"]).float(),
        following=torch.arange(1, examples.height + 1).masked_fill(last, -1),
    )
    folds, logits = tensor_of(examples["fold"]), torch.zeros(examples.height)
    test = folds == TEST_FOLD
    for fold, agent in zip(TRAINING_FOLDS, network.members(disease), strict=True):
        unseen = folds == fold
        learn(agent, experience, (~unseen & ~test).nonzero()[:, 0], unseen.nonzero()[:, 0])
        logits[unseen] = agent(experience.states[0, unseen])[1].detach()
    calibration = Calibration.fit(
        logits[~test].numpy(), experience.labels[~test].numpy(), experience.weights[~test].numpy()
    )
    probabilities = calibration(network.logits(disease, experience.states[0, test]).numpy())
    return calibration, measure(examples.filter(~_IN_TRAINING), probabilities)


def _label_origin(visits: pl.DataFrame, disease: str) -> str:
    return (
        f"Labels for {disease}: the flag on {visits[disease].count():,} of {visits.height:,} "
        "visits, and diagnosis codes where there are claims."
    )
