"""Training a network that classifies notes, with early stopping, and calibrating it."""

import math

import numpy as np
import polars as pl
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.optimization import fit_until_no_gain, gradient_step
from scoring.models.common.tensors import tensor_of
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.network import Classifier
from scoring.models.notes.methods import Sizes

VALIDATION_FOLD = 1
# The validation loss is checked every so many steps. Training stops after PATIENCE checks
# without a gain.
STEPS_PER_CHECK = 30
MAX_CHECKS = 30
PATIENCE = 4
# A note of so many tokens would cost as much as a whole round of steps, and is not trained on.
TOO_MANY_TOKENS = 6000
LEARNING_RATE = 4e-3

# The paper's: Adagrad, at a rate that decays by 1% every 500 steps, for 60 epochs.
PAPER_EPOCHS = 60
# An epoch has at most as many notes as the paper trained on, or a large site would wait for days.
_PAPER_NOTES = 461
PAPER_RATE = 1e-3
_PAPER_DECAY = 0.99
_PAPER_DECAY_STEPS = 500


def train_classifier(
    network: Classifier, notes: DetectorInput, examples: pl.DataFrame, sizes: Sizes
) -> tuple[Calibration, Array]:
    """Stop and calibrate on the validation fold. Gives the test fold's probabilities too.

    `examples` has each note's `label` and `fold`.
    """
    labels = tensor_of(examples["label"])
    folds = tensor_of(examples["fold"])
    lengths = notes.texts.lengths
    held_out = (folds == TEST_FOLD) | (folds == VALIDATION_FOLD)
    [training] = torch.where(~held_out & (lengths < TOO_MANY_TOKENS))
    [validation] = torch.where(folds == VALIDATION_FOLD)
    [test] = torch.where(folds == TEST_FOLD)
    optimizer: torch.optim.Optimizer
    if sizes.as_published:
        optimizer = torch.optim.Adagrad(network.parameters(), lr=PAPER_RATE)
        steps = math.ceil(min(len(training), _PAPER_NOTES) / sizes.notes_per_step)
        checks, decay = PAPER_EPOCHS, _PAPER_DECAY
    else:
        optimizer = torch.optim.AdamW(network.parameters(), lr=LEARNING_RATE)
        steps = STEPS_PER_CHECK
        checks, decay = MAX_CHECKS, 1.0
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, _PAPER_DECAY_STEPS, decay)

    def train_until_next_check() -> None:
        shuffled = torch.randperm(len(training))
        drawn = training[shuffled[torch.arange(steps * sizes.notes_per_step) % len(training)]]
        # Notes of like length share a step, to save padding.
        batches = drawn[lengths[drawn].argsort(stable=True)].view(steps, -1)
        for batch in batches[torch.randperm(steps)]:
            gradient_step(optimizer, network.loss(notes, batch, labels[batch].float()))
            schedule.step()

    def validation_loss() -> float:
        logits = network.logits(notes, validation)
        return float(binary_cross_entropy_with_logits(logits, labels[validation].float()))

    fit_until_no_gain(network, train_until_next_check, validation_loss, checks, PATIENCE)
    calibration = Calibration.fit(
        network.logits(notes, validation).numpy(),
        labels[validation].numpy(),
        np.ones(len(validation)),
    )
    return calibration, calibration(network.logits(notes, test).numpy())
