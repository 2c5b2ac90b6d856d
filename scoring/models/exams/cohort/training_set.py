"""The exams that training and evaluation work on."""

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.models.exams.cohort.exams import FollowedExams
from scoring.models.exams.cohort.sampling import sampled
from scoring.models.exams.record import with_record
from scoring.models.exams.starters import Starters


def training_exams(
    followed: FollowedExams, records: Records, starters: Starters, random: np.random.Generator
) -> pl.DataFrame:
    """Labelled and `sampled`, with the record's entries and the starters' logits."""
    exams = sampled(followed.labelled(random), random)
    return starters.with_logits(with_record(exams, records))
