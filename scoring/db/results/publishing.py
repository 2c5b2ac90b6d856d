"""Making new scores the current ones, in the caller's transaction."""

import polars as pl
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.db import schema
from scoring.db.bulk import column_list, identifier, read_frame, text_array, write_frame
from scoring.db.connection import driver
from scoring.db.files import query

_KEY = ["patient_id", "outcome"]
_COMPARED = ("category", "index_date", "model_version", "note_id")
# What a score keeps when a run gives it again.
_LASTING = ("score_id", "scored_at", "previous_category", "previous_probability", "cause")
_ARCHIVED = [column.name for column in schema.score_history.c if column.name != "replaced_at"]


def publish(
    connection: Connection, model: Model, patients: sql.Composable, scores: pl.DataFrame
) -> None:
    """The patients' earlier scores become history, unless the new ones say the same."""
    theirs = sql.SQL("patient_id = ANY({}) AND outcome = ANY({})").format(
        patients, text_array(model.outcome_names)
    )
    columns = scores.select(*_KEY, "probability", *_COMPARED).schema
    columns.update(dict.fromkeys(_LASTING, pl.String()))
    select = sql.SQL("SELECT {} FROM nightrounds.scores WHERE {} AND probability IS NOT NULL")
    earlier = read_frame(connection, select.format(column_list(columns), theirs), columns)

    def unchanged(name: str) -> pl.Expr:
        return pl.col(name).eq_missing(pl.col(f"{name}_was"))

    close = (pl.col("probability") - pl.col("probability_was")).abs() < 1e-6
    same = pl.all_horizontal(close.fill_null(False), *map(unchanged, _COMPARED))
    paired = scores.join(earlier, on=_KEY, how="left", suffix="_was").sort(_KEY)
    kept = paired.filter(same).select(*scores.columns, *_LASTING)
    new = paired.remove(same).select(
        *scores.columns,
        previous_category="category_was",
        previous_probability="probability_was",
        cause=pl.when(pl.col("probability_was").is_null())
        .then(pl.lit("first score"))
        .when(unchanged("model_version"))
        .then(pl.lit("records"))
        .when(unchanged("index_date"))
        .then(pl.lit("model"))
        .otherwise(pl.lit("records and model")),
    )

    archive = query("archive").format(
        theirs=theirs, columns=column_list(_ARCHIVED), kept=text_array(kept["score_id"])
    )
    driver(connection).execute(archive)
    for rows in (kept, new):
        write_frame(connection, identifier(schema.scores), rows)
