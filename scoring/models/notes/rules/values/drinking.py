"""How much a note says that someone drinks, in standard drinks a day."""

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.values import drinking_patterns as patterns
from scoring.models.notes.rules.values.numbers import Numbers
from scoring.models.notes.text.tokens import Tokens

# So many drinks a day count as abuse.
HEAVY_PER_DAY = 3

_TOKENS_AROUND_MENTION = 20
# A period within so many characters after the amount is preferred to any other.
_PERIOD_WITHIN = 40


def with_drinks(spans: pl.DataFrame, tokens: Tokens, numbers: Numbers) -> pl.DataFrame:
    """Add `drinks` a day. Their number decides the `amount`, unless the words call it heavy."""
    rows = (spans["drinking"] & spans["amount"].ne_missing("heavy")).arg_true()
    clauses = tokens.read(*tokens.around(spans[rows], _TOKENS_AROUND_MENTION))
    counts = [drinks_per_day(numbers.plain(clause)) for clause in clauses]
    spans = with_columns_at(spans, rows, pl.Series("drinks", counts, pl.Float64).to_frame())

    drinks = pl.col("drinks")
    return spans.with_columns(
        amount=pl.when(drinks >= HEAVY_PER_DAY)
        .then(pl.lit("heavy"))
        .when(drinks.is_not_null())
        .then(pl.lit("light"))
        .otherwise("amount"),
        amount_cue=pl.when(drinks.is_not_null())
        .then(pl.format("{} drinks a day", drinks.round(1)))
        .otherwise("amount_cue"),
    )


def drinks_per_day(clause: str) -> float | None:
    """The count, times the drinks in its measure, over the days in its period.

    `clause` is in lower case, with digits for number words.

    >>> drinks_per_day("4-6 beers per night")
    5.0
    >>> drinks_per_day("7 bottles of wine a week")
    5.0
    >>> drinks_per_day("had 6 beers") is None
    True
    """
    clause = patterns.FIFTH.sub("1 fifth ", clause)
    clause = patterns.PACK_OF_CANS.sub(r"\1 cans", clause)
    clause = patterns.COUNT_AFTER_PERIOD.sub(r"\3 \1\2", clause)
    amount = patterns.AMOUNT.search(clause)
    if not amount:
        clause = patterns.COUNT_WITHOUT_MEASURE.sub(r"\1 drinks ", clause)
        amount = patterns.AMOUNT.search(clause)
    if not amount:
        return None

    count = _count(amount["count"])
    if amount["low"]:
        count = (float(amount["low"]) + count) / 2
    measure = list(patterns.MEASURES.values())[patterns.option_in(amount)]
    drinks = count * measure[_beverage(clause, amount.start())]

    following = patterns.PERIOD.search(clause, amount.end(), amount.end() + _PERIOD_WITHIN)
    if period := following or patterns.PERIOD.search(clause):
        days = list(patterns.PERIODS.values())[patterns.option_in(period)]
        return drinks / days
    # "A glass of wine with dinner" is little, however often.
    if drinks < HEAVY_PER_DAY and patterns.OCCASION.search(clause):
        return drinks
    return None


def _count(written: str) -> float:
    if written[0].isdigit():
        return float(written)
    return {"a": 1, "两": 2}.get(written, 0.5)


def _beverage(clause: str, amount_start: int) -> str:
    named = [
        (abs(found.start() - amount_start), beverage)
        for beverage, pattern in patterns.BEVERAGES.items()
        for found in pattern.finditer(clause)
    ]
    return min(named, default=(0, "spirits"))[1]
