"""Mentions and passages in the form in which they are stored."""

import polars as pl

MENTIONS = pl.Schema(
    {
        "note_id": pl.String,
        "patient_id": pl.String,
        "start_offset": pl.Int32,
        "end_offset": pl.Int32,
        "factor": pl.String,
        "kind": pl.String,
        "assertion": pl.String,
        "subject": pl.String,
        "time_attribute": pl.String,
        "text": pl.String,
        "value": pl.String,
        "measure": pl.String,
        "unit": pl.String,
        "abnormal": pl.Boolean,
        "section": pl.String,
        "cue": pl.String,
    }
)

# The excerpts behind a note's reasons. They stand apart, since not every reader may see them.
PASSAGES = pl.Schema(
    {
        "note_id": pl.String,
        "patient_id": pl.String,
        "rank": pl.Int16,
        "contribution": pl.Float64,
        "start_offset": pl.Int32,
        "end_offset": pl.Int32,
        "text": pl.String,
    }
)


def result_rows(found: pl.DataFrame, notes: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """`found` has the position of each row's `note`, which becomes the note's and patient's ids."""
    ids = notes.select("note_id", "patient_id")[found["note"]]
    return found.with_columns(ids).select(schema.names()).cast(schema)
