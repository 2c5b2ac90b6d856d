"""The notes that training and evaluation learn from."""

import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.batches import batches_of, count_batches, detached
from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.common.folds import TEST_FOLD, deal_folds
from scoring.models.common.seeding import at_most
from scoring.models.notes import CVD
from scoring.models.notes.corrections.annotations import still_valid
from scoring.models.notes.text.unreadable import UNREADABLE
from scoring.patient.labels import label_from_claims

# Bounds time and memory.
MAX_LABELLED_NOTES = 10_000
# With fewer corrected patients, none is kept back.
MIN_PATIENTS_TO_KEEP_BACK = 5


def labelled_notes(notes: pl.DataFrame, records: Records, options: TrainingOptions) -> pl.DataFrame:
    """Those with a `label`, from their cvd column or else from claims."""
    coded = label_from_claims(notes.rename({"note_date": "date"}), records, options.codes_of(CVD))
    return notes.with_columns(label=pl.col("cvd").fill_null(coded), weight=1.0).drop_nulls("label")


@dataclass(frozen=True)
class Corpus:
    notes: pl.DataFrame
    # With `label`, `weight` and `fold`.
    labelled: pl.DataFrame
    # With `spans` and `fold`. A patient with a labelled note has the same fold in both.
    corrected: pl.DataFrame
    # How many corrections there are, with those whose notes have changed or gone.
    corrections: int = 0

    @classmethod
    def of(cls, records: Records, options: TrainingOptions, random: np.random.Generator) -> Self:
        """Of the whole site, from one batch of its patients at a time."""
        draw = partial(cls._drawn, options, random, count_batches(records))
        parts = list(map(draw, batches_of(records)))
        notes = pl.concat(part.notes for part in parts)
        if notes.is_empty():
            raise NotReady("Every note is empty or too long, so there is nothing to learn from.")
        labelled = deal_folds(pl.concat(part.labelled for part in parts), ["label"], random)
        corrected = deal_folds(pl.concat(part.corrected for part in parts), [], random)
        # Otherwise two test folds would each take a fifth of the reviewers' work.
        folds = labelled.select("patient_id", "fold").unique()
        corrected = corrected.update(folds, on="patient_id")
        return cls(notes, labelled, corrected, sum(part.corrections for part in parts))

    @classmethod
    def _drawn(
        cls, options: TrainingOptions, random: np.random.Generator, batches: int, batch: Records
    ) -> Self:
        """One batch's part, with no folds. Every corrected note is in it."""
        notes = batch["notes"].filter(UNREADABLE.is_null()).sort("note_id")
        most = math.ceil(MAX_LABELLED_NOTES / batches)
        labelled = at_most(labelled_notes(notes, batch, options), most, random)
        corrected = still_valid(notes, batch["corrections"])
        if batches > 1:
            # The extractor needs no labels, so it gets a plain sample as well.
            kept = pl.concat(
                n["note_id"] for n in (labelled, corrected, at_most(notes, most, random))
            )
            notes = detached(notes.filter(pl.col("note_id").is_in(kept.implode())))
        return cls(notes, detached(labelled), detached(corrected), batch["corrections"].height)

    def without_patients(self, tested: pl.DataFrame) -> Self:
        """What the extractor may learn from, if these patients are to test it."""
        notes = self.notes.join(tested, "patient_id", "anti", maintain_order="left")
        corrected = self.corrected.join(tested, "patient_id", "anti", maintain_order="left")
        return replace(self, notes=notes, corrected=corrected)

    def kept_back(self) -> pl.DataFrame:
        """The corrected notes that measure extraction. With few patients, all go to teach."""
        enough = self.corrected["patient_id"].n_unique() >= MIN_PATIENTS_TO_KEEP_BACK
        return self.corrected.filter(pl.lit(enough), fold=TEST_FOLD)
