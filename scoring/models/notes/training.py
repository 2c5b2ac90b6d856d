"""Training the notes model: the tagger on any notes, then the detector on the labelled ones."""

import numpy as np
import polars as pl
import torch
from safetensors.torch import save
from torch.nn.functional import binary_cross_entropy_with_logits

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, Metrics, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.calibration import Calibration
from scoring.evaluation.metrics import measure
from scoring.models.diagnoses import dated_diagnoses, label_from_claims
from scoring.models.notes.detector import Detector, Notes
from scoring.models.notes.embedding import Sizes
from scoring.models.notes.extraction import UNREADABLE, Extractor
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.scorer import State, both
from scoring.models.notes.tagger_training import train_tagger
from scoring.models.tensors import tensor_of
from scoring.models.training import (
    TEST_FOLD,
    at_most,
    deal_folds,
    descend,
    fit_until_no_gain,
    require_outcomes,
    seeded,
)

# These bound time and memory.
MAX_TAGGER_NOTES, MAX_DETECTOR_NOTES = 3000, 10_000
MAX_TRAINING_CHARACTERS = 30_000
VALIDATION_FOLD = 1
STEPS_PER_CHECK, MAX_CHECKS, PATIENCE, NOTES_PER_STEP = 40, 25, 4, 16


def train(records: Records, options: TrainingOptions) -> Artifact:
    notes = (
        records["notes"].filter(UNREADABLE.is_null()).rename({"note_date": "date"}).sort("note_id")
    )
    if notes.is_empty():
        raise NotReady("Every note is empty or too long, so there is nothing to learn from.")
    coded = label_from_claims(notes, dated_diagnoses(records["claims"]), options.code_sets.cvd)
    notes = notes.with_columns(label=pl.col("cvd").fill_null(coded), weight=1.0)
    lexicon, sizes = Lexicon.shipped(), Sizes()
    calibration, metrics, untrained = None, {}, {}
    short = pl.col("text").str.len_chars() <= MAX_TRAINING_CHARACTERS
    with seeded(options.seed) as random:
        labelled = at_most(notes.drop_nulls("label").filter(short), MAX_DETECTOR_NOTES, random)
        labelled = deal_folds(labelled, ["label"], random)
        try:
            require_outcomes(labelled, "a note labelled cvd")
            notes = notes.join(
                labelled.filter(fold=TEST_FOLD), on="patient_id", how="anti", maintain_order="left"
            )
        except NotReady as error:
            untrained["cvd"] = f"{error} Risk factors are still extracted."
        tagger = train_tagger(
            at_most(notes, MAX_TAGGER_NOTES, random)["text"].str.head(MAX_TRAINING_CHARACTERS),
            lexicon,
            sizes,
            random,
        )
        detector = Detector(len(lexicon.terms), sizes)
        if not untrained:
            read = Notes.of(Extractor(lexicon, tagger, sizes)(labelled["text"]))
            calibration, metrics["cvd"] = _fit_detector(detector, read, labelled)
    stated = labelled["cvd"].count()
    remark = (
        f"Labels for cvd: {stated:,} from the notes' cvd column, and "
        f"{labelled.height - stated:,} from diagnosis codes."
    )
    card = Card(options=options, metrics=metrics, untrained=untrained, remarks=[remark])
    state = State(sizes=sizes, lexicon=lexicon, calibration=calibration)
    return Artifact(card, state.model_dump(mode="json"), save(both(tagger, detector).state_dict()))


def _fit_detector(
    detector: Detector, notes: Notes, examples: pl.DataFrame
) -> tuple[Calibration, Metrics]:
    labels, folds = (tensor_of(examples[name]) for name in ("label", "fold"))
    test, validation = ((folds == fold).nonzero()[:, 0] for fold in (TEST_FOLD, VALIDATION_FOLD))
    training = ((folds != TEST_FOLD) & (folds != VALIDATION_FOLD)).nonzero()[:, 0]
    optimizer = torch.optim.AdamW(detector.parameters(), lr=3e-3)

    def epoch() -> None:
        drawn = training[torch.randint(len(training), (STEPS_PER_CHECK * NOTES_PER_STEP,))]
        # Notes of like length share a step, to save padding.
        steps = drawn[notes.texts.lengths[drawn].argsort(stable=True)].view(STEPS_PER_CHECK, -1)
        for batch in steps[torch.randperm(STEPS_PER_CHECK)]:
            logits = detector(notes, batch)
            descend(optimizer, binary_cross_entropy_with_logits(logits, labels[batch].float()))

    def validation_loss() -> float:
        logits = detector.logits(notes, validation)
        return float(binary_cross_entropy_with_logits(logits, labels[validation].float()))

    fit_until_no_gain(detector, epoch, validation_loss, MAX_CHECKS, PATIENCE)
    calibration = Calibration.fit(
        detector.logits(notes, validation).numpy(),
        labels[validation].numpy(),
        np.ones(len(validation)),
    )
    probabilities = calibration(detector.logits(notes, test).numpy())
    return calibration, measure(examples.filter(fold=TEST_FOLD), probabilities)
