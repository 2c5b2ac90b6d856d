"""Fitting the extractor, and any network that classifies notes."""

import numpy as np
import polars as pl
import torch
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.evaluation.calibration import Calibration
from scoring.evaluation.logistic import Array
from scoring.models.notes import skipgram
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections import Corrections
from scoring.models.notes.detector import Classifier, Notes
from scoring.models.notes.extraction import Extractor
from scoring.models.notes.rules import Rules
from scoring.models.notes.sizes import Sizes
from scoring.models.notes.tagger_training import make_lessons, train_tagger
from scoring.models.notes.tokens import tokenize
from scoring.models.tensors import tensor_of
from scoring.models.training import TEST_FOLD, at_most, descend, fit_until_no_gain

# These bound time and memory.
MAX_NOTES, MAX_CHARACTERS = 5000, 20_000
VALIDATION_FOLD = 1
STEPS_PER_CHECK, MAX_CHECKS, PATIENCE = 30, 30, 4


def fit_extractor(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Extractor:
    tokens = tokenize(at_most(corpus.notes, MAX_NOTES, random)["text"].str.head(MAX_CHARACTERS))
    corrections = Corrections(corpus.corrected, rules.terms)
    extractor = Extractor(rules, sizes, corrections.taught_words())
    skipgram.pretrain(extractor.tagger.embedding, tokens, random)
    train_tagger(extractor.tagger, make_lessons(tokens, corrections, rules.terms, random), random)
    if corpus.corrected.height:
        _, mentions = extractor.tag(corrections.tokens)
        extractor.reviser.fit(corrections.tokens, mentions, corrections.spans)
    return extractor.eval()


def fit_classifier(
    network: Classifier, notes: Notes, examples: pl.DataFrame, sizes: Sizes
) -> tuple[Calibration, Array]:
    """Stop and calibrate on the validation fold. Gives the test fold's probabilities too."""
    labels, folds = (tensor_of(examples[name]) for name in ("label", "fold"))
    test, validation = ((folds == fold).nonzero()[:, 0] for fold in (TEST_FOLD, VALIDATION_FOLD))
    # One very long note would cost as much as a whole round of steps.
    usable = (folds != TEST_FOLD) & (folds != VALIDATION_FOLD) & (notes.texts.lengths < 6000)
    training = usable.nonzero()[:, 0]
    optimizer = torch.optim.AdamW(network.parameters(), lr=1e-3 if sizes.detector > 100 else 4e-3)

    def epoch() -> None:
        drawn = training[torch.randint(len(training), (STEPS_PER_CHECK * sizes.notes_per_step,))]
        # Notes of like length share a step, to save padding.
        steps = drawn[notes.texts.lengths[drawn].argsort(stable=True)].view(STEPS_PER_CHECK, -1)
        for batch in steps[torch.randperm(STEPS_PER_CHECK)]:
            logits = network(notes, batch)
            descend(optimizer, binary_cross_entropy_with_logits(logits, labels[batch].float()))

    def validation_loss() -> float:
        logits = network.logits(notes, validation)
        return float(binary_cross_entropy_with_logits(logits, labels[validation].float()))

    fit_until_no_gain(network, epoch, validation_loss, MAX_CHECKS, PATIENCE)
    calibration = Calibration.fit(
        network.logits(notes, validation).numpy(),
        labels[validation].numpy(),
        np.ones(len(validation)),
    )
    return calibration, calibration(network.logits(notes, test).numpy())
