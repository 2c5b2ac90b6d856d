"""The exams that training and evaluation work on."""

import math
from typing import NamedTuple

import numpy as np
import polars as pl

from scoring.contract.batches import batches_of, count_batches, detached, until_enough
from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import FollowedExams, followed_exams, in_folds
from scoring.models.exams.cohort.sampling import sampled
from scoring.models.exams.record import with_record
from scoring.models.exams.starters import Starters


class TrainingSet(NamedTuple):
    # As `training_exams` gives them, with each patient's together.
    exams: pl.DataFrame
    # By disease: where its labels come from, for the model's card.
    labels_in_words: dict[str, str]

    @classmethod
    def of(
        cls,
        records: Records,
        options: TrainingOptions,
        starters: Starters,
        random: np.random.Generator,
        most_exams: float = math.inf,
    ) -> "TrainingSet":
        """Of the whole site, from one batch of its patients at a time, up to `most_exams`."""
        batches = count_batches(records)

        def drawn(batch: Records) -> "TrainingSet":
            followed = followed_exams(batch, options)
            exams = training_exams(followed, batch, starters, random, batches)
            return cls(detached(exams), {name: followed.in_words(name) for name in DISEASES})

        parts = map(drawn, batches_of(records))
        first, *others = until_enough(parts, lambda part: part.exams.height, most_exams)
        if not others:
            return first
        # Dealt within each batch, the few onsets of a rare disease would all go to the same folds.
        exams = pl.concat(part.exams for part in (first, *others)).drop("fold")
        return cls(in_folds(exams, random), first.labels_in_words)


def training_exams(
    followed: FollowedExams,
    records: Records,
    starters: Starters,
    random: np.random.Generator,
    batches: int = 1,
) -> pl.DataFrame:
    """Labelled and `sampled`, with the record's entries and the starters' logits."""
    exams = sampled(followed.labelled(random), random, batches)
    return starters.with_logits(with_record(exams, records))
