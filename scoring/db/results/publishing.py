"""Making new scores the current ones, in the caller's transaction."""

import polars as pl
from sqlalchemy import ColumnElement, Connection, all_, and_, any_, select

from scoring.contract.model import Model
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame, write_frame
from scoring.db.registry import declared_outcomes
from scoring.db.schema import score_history, scores

_KEY = ["patient_id", "outcome"]
# A score is given again if these are the same, and its probability is this close.
_COMPARED = ("category", "index_date", "model_version", "record_id")
_SAME_PROBABILITY = 1e-6
# What a score keeps when it is given again. They pass through as text.
_LASTING = ("score_id", "scored_at", "previous_category", "previous_probability", "cause")


def publish(connection: Connection, model: Model, patients: list[str], new: pl.DataFrame) -> None:
    """The patients' earlier scores become history, unless the new ones say the same."""
    theirs = and_(
        scores.c.patient_id == any_(array_of(patients)),
        # Also those of an outcome that the site has removed since.
        scores.c.outcome.in_(declared_outcomes(connection, model.name)),
    )
    earlier = _read_earlier(connection, theirs, new.schema)
    paired = new.join(earlier, on=_KEY, how="left", suffix="_was").sort(_KEY)
    repeated = paired.filter(_is_repeated()).select(*new.columns, *_LASTING)
    changed = paired.remove(_is_repeated()).select(
        *new.columns,
        previous_category="category_was",
        previous_probability="probability_was",
        cause=_cause(),
    )
    _archive(connection, theirs, except_ids=repeated["score_id"])
    write_frame(connection, scores, repeated)
    write_frame(connection, scores, changed)


def _read_earlier(
    connection: Connection, theirs: ColumnElement[bool], types: pl.Schema
) -> pl.DataFrame:
    columns = pl.Schema({name: types[name] for name in (*_KEY, "probability", *_COMPARED)})
    columns.update(dict.fromkeys(_LASTING, pl.String()))
    chosen = select(*scores.c[*columns]).where(theirs, scores.c.probability.is_not(None))
    return read_frame(connection, chosen, columns)


def _unchanged(name: str) -> pl.Expr:
    return pl.col(name).eq_missing(pl.col(f"{name}_was"))


def _is_repeated() -> pl.Expr:
    close = (pl.col("probability") - pl.col("probability_was")).abs() < _SAME_PROBABILITY
    return pl.all_horizontal(close.fill_null(False), *map(_unchanged, _COMPARED))


def _cause() -> pl.Expr:
    """Why a score differs from the one before."""
    return (
        pl.when(pl.col("probability_was").is_null())
        .then(pl.lit("first score"))
        .when(_unchanged("model_version"))
        .then(pl.lit("records"))
        .when(_unchanged("index_date"))
        .then(pl.lit("model"))
        .otherwise(pl.lit("records and model"))
    )


def _archive(connection: Connection, theirs: ColumnElement[bool], except_ids: pl.Series) -> None:
    """Remove current rows. Their scores become history, but for those about to be put back."""
    names = [column.name for column in score_history.columns if column.name in scores.c]
    removed = scores.delete().where(theirs).returning(*scores.c[*names]).cte("removed")
    replaced = select(removed).where(
        removed.c.probability.is_not(None),
        removed.c.score_id != all_(array_of(except_ids, "int8")),
    )
    connection.execute(score_history.insert().from_select(names, replaced))
