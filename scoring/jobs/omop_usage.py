"""For `check`: how much of each OMOP table is used, and the commonest concepts that are not."""

from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

_NAMED_CONCEPTS = 5
# With more than this share of a table's rows mapped to no concept, much may be missed.
_MOST_UNMAPPED = 0.1
# A visit is read whatever its concept, but its setting is then "other".
_VERBS = {"visit_occurrence": "have a setting that we know"}


class TableUsage(NamedTuple):
    table: str
    words: str
    is_doubtful: bool


def describe_usage(usage: pl.DataFrame) -> Iterator[TableUsage]:
    """`usage` has the columns of `omop.USAGE`."""
    usage = usage.with_columns(unused=pl.col("rows") - pl.col("used"))
    for (table,), concepts in usage.sort("table").group_by("table", maintain_order=True):
        rows, used = int(concepts["rows"].sum()), int(concepts["used"].sum())
        # Rounded down, so that 100% means all.
        percent = 100 * used // rows
        share = "Under 1%" if used and not percent else f"{percent}%"
        words = f"{share} of {rows:,} rows {_VERBS.get(table, 'are used')}."
        left = concepts.filter(pl.col("unused") > 0)
        commonest = left.sort("unused", "concept", descending=[True, False]).head(_NAMED_CONCEPTS)
        if named := [_named(*row) for row in commonest["concept", "concept_id", "unused"].rows()]:
            words += f" The commonest of the rest: {'; '.join(named)}."
        unmapped = int(concepts.filter(concept_id=0)["unused"].sum())
        yield TableUsage(table, words, is_doubtful=unmapped > _MOST_UNMAPPED * rows)


def _named(concept: str, concept_id: int | None, rows: int) -> str:
    return f"{concept} ({rows:,})" if concept_id is None else f"{concept_id} {concept} ({rows:,})"
