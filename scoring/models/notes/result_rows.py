"""Mentions and passages in the form in which they are stored."""

import polars as pl


def result_rows(found: pl.DataFrame, notes: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """`found` has the position of each row's `note`, which becomes the note's and patient's ids."""
    ids = notes.select("note_id", "patient_id")[found["note"]]
    return found.with_columns(ids).select(schema.names()).cast(schema)
