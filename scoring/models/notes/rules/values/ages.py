"""The age that a mention states."""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.values import age_patterns as patterns
from scoring.models.notes.rules.values.numbers import Numbers
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

_MAX_AGE = 120


def with_ages(spans: pl.DataFrame, tokens: Tokens, numbers: Numbers) -> pl.DataFrame:
    """Give each age its `value`. One whose term names a sex, as "58M" does, becomes two rows."""
    rows = (spans["factor"] == "age").arg_true()
    years = [age_in_years(numbers.plain(text)) for text in tokens.read(*edges(spans[rows]))]
    ages = pl.Series("age", years, dtype=pl.Int64).cast(pl.String)
    spans = with_columns_at(spans, rows, ages.to_frame())
    sexes = spans.drop_nulls(["age", "value"]).with_columns(factor=pl.lit("sex"))
    spans = spans.with_columns(value=pl.when(factor="age").then("age").otherwise("value"))
    return pl.concat([spans, sexes]).sort("first", maintain_order=True)


def age_in_years(text: str) -> int | None:
    """`text` is in lower case, with digits for number words.

    >>> [age_in_years(text) for text in ("58 y/o", "18-month-old", "newborn", "98.6 f")]
    [58, 1, 0, None]
    """
    if patterns.NO_AGE.fullmatch(text):
        return None
    number = patterns.NUMBER.search(text)
    if not number:
        return 0 if patterns.NEWBORN.search(text) else None
    years = int(number[0])
    if unit := patterns.UNIT.search(text):
        years //= patterns.UNITS_PER_YEAR.get(unit[0], 1)
    return years if years <= _MAX_AGE else None
