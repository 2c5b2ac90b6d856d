"""The starter: a detector that needs no label and no note of the site's.

It gives odds to each mention of the patient's own cardiovascular disease, by how firm it is, and
the note's odds are their sum. The weights in starter.json were fitted to model-written notes by
benchmarks/notes_starter.py. A site's own detector starts from them.
"""

from importlib.resources import files
from typing import Self

import numpy as np
import polars as pl
from pydantic import BaseModel

from scoring.models.notes.detector.inputs import factors_of
from scoring.models.notes.detector.passages import Detection

# To follow "The starter is".
SOURCE = "a weighing of the note's mentions, fitted to model-written notes"

# By definition, these confirm cardiovascular disease when they are said of the patient.
CONFIRMS_CVD = (
    (pl.col("factor") == "cvd")
    & (pl.col("kind") != "drug")
    & pl.col("value").ne_missing("unspecified")
)
# Which of the starter's weights a factor has, if any.
FINDING = (
    pl.when(pl.col("factor").is_null())
    .then(pl.lit("blank"))
    .when((pl.col("factor") != "cvd") | (pl.col("subject") != "patient"))
    .then(None)
    .when(assertion="absent")
    .then(None)
    .when(assertion="possible")
    .then(pl.lit("suspected"))
    .when(CONFIRMS_CVD)
    .then(pl.lit("confirmed"))
    .when(kind="drug")
    .then(pl.lit("drug"))
    .otherwise(pl.lit("vague"))
)


class StarterDetector(BaseModel, frozen=True):
    """Each weight is in log odds."""

    # Of a note with no mention.
    blank: float
    confirmed: float
    suspected: float
    # Such as "heart trouble".
    vague: float
    drug: float

    @classmethod
    def shipped(cls) -> Self:
        return cls.model_validate_json((files(__package__) / "starter.json").read_bytes())

    @property
    def log_odds(self) -> pl.Expr:
        """Of each factor, or null if it says nothing."""
        return FINDING.replace_strict(dict(self), return_dtype=pl.Float64)

    def detect(self, mentions: pl.DataFrame, note_count: int) -> Detection:
        factors = factors_of(mentions, note_count)
        factors = factors.with_columns(odds=self.log_odds.exp().fill_null(0))
        return Detection(np.log(np.bincount(factors["note"], weights=factors["odds"])), factors)
