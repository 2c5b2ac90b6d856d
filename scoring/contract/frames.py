"""The frames that go into a model, and those that come out."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Self

import polars as pl

from scoring.contract.sources import Kind, Source

# Source records by table name.
Records = Mapping[str, pl.DataFrame]

_NOT_STRINGS: dict[Kind, pl.DataType] = {
    "date": pl.Date(),
    "number": pl.Float64(),
    "money": pl.Float64(),
    "integer": pl.Int32(),
    "flag": pl.Boolean(),
    "codes": pl.List(pl.String),
}

# One row for each subject and outcome, with either a probability or a reason for having none.
SCORES = pl.Schema(
    {
        "subject_id": pl.String,
        "patient_id": pl.String,
        "outcome": pl.String,
        "probability": pl.Float64,
        "category": pl.Int16,
        "category_label": pl.String,
        "horizon_years": pl.Int16,
        "index_date": pl.Date,
        "reason": pl.String,
        # What a reader should know about the score, such as that an input was missing.
        "flags": pl.String,
        # What drove the score: a JSON list of input, words, value and contribution.
        "reasons": pl.String,
        # Where the subject is a patient: a JSON object of one of the types in facts.py.
        "facts": pl.String,
    }
)


@dataclass(frozen=True)
class Results:
    """What a scorer makes of one batch of records."""

    scores: pl.DataFrame = field(default_factory=SCORES.to_frame)
    # The rows for each `Detail` that the model declares, by the name of its table.
    details: Mapping[str, pl.DataFrame] = field(default_factory=dict)
    # For the run's summary: how often the batch had each thing that is worth knowing.
    counts: Mapping[str, int] = field(default_factory=dict)
    # Each scored `subject_id`, with its value of each input that the card has a spread for.
    inputs: pl.DataFrame = field(default_factory=pl.DataFrame)

    @classmethod
    def joined(cls, parts: list[Self]) -> Self:
        if len(parts) < 2:
            return parts[0] if parts else cls()
        tables = {table for part in parts for table in part.details}
        return cls(
            scores=pl.concat(part.scores for part in parts),
            details={
                table: pl.concat(part.details[table] for part in parts if table in part.details)
                for table in tables
            },
            counts=sum((Counter(part.counts) for part in parts), Counter()),
            inputs=pl.concat((part.inputs for part in parts), how="diagonal_relaxed"),
        )


def schema_of(source: Source, names: Iterable[str]) -> pl.Schema:
    return pl.Schema({name: _NOT_STRINGS.get(source[name].kind, pl.String()) for name in names})
