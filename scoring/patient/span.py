"""Where the bulk of some records lie in time. A mistyped date must not move either end."""

from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self, cast

import numpy as np
import polars as pl

# Whole weeks, so that each block has as many working days as the next.
BLOCK_DAYS = 28
# The span starts from all but this share of the records at either end, and grows from there.
_TAIL_SHARE = 0.05
# It stops growing where three blocks together have under this share of the usual volume.
_THIN_SHARE, _THIN_BLOCKS = 0.1, 3
# Databases write a day of 1900, or an earlier one, for a date that is not known.
_PLACEHOLDERS_BEFORE = date(1901, 1, 1)
# A block at the end is still filling if it has clearly under this share of the year before's.
_COMPLETE_SHARE = 0.8
_BLOCKS_A_YEAR = 13


@dataclass(frozen=True)
class Span:
    first: date
    last: date

    @classmethod
    def of(cls, days: pl.Series) -> Self:
        """From the dates of some records, of which there is at least one."""
        days = days.drop_nulls()
        real = days.filter(days >= _PLACEHOLDERS_BEFORE)
        days = real if len(real) else days
        numbers = days.to_physical().to_numpy()
        blocks = (numbers - numbers.min()) // BLOCK_DAYS
        volume = np.bincount(blocks)

        share = volume.cumsum() / len(days)
        first, last = share.searchsorted([_TAIL_SHARE, 1 - _TAIL_SHARE])
        core = volume[first : last + 1]
        thin = _THIN_SHARE * np.median(core[core > 0])
        while volume[last + 1 : last + 1 + _THIN_BLOCKS].sum() >= thin * _THIN_BLOCKS:
            last += 1
        # Where the records end, there are no three blocks left to add up.
        while last + 1 < len(volume) and volume[last + 1] >= thin:
            last += 1
        while volume[max(first - _THIN_BLOCKS, 0) : first].sum() >= thin * _THIN_BLOCKS:
            first -= 1

        # The records may stop a day into the next block, so the ends are found day by day.
        nearby = days.filter((blocks >= first - 1) & (blocks <= last + 1))
        daily = nearby.alias("day").value_counts()
        busy = daily.filter(pl.col("count") >= thin / BLOCK_DAYS)["day"]
        return cls(cast(date, busy.min()), cast(date, busy.max()))

    def less(self, days: int) -> "Span":
        """Without its last so many days."""
        return Span(self.first, self.last - timedelta(days))

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def days_still_filling(days: pl.Series, span: Span) -> int:
    """The claims lag: how many of the last days have far fewer records than the year before.

    A claim arrives weeks or months after the care, so the last days of any extract are thin.
    """
    inside = days.filter(days.is_between(span.first, span.last))
    blocks_back = (span.last - inside).dt.total_days().to_numpy() // BLOCK_DAYS
    volume = np.bincount(blocks_back)
    if len(volume) <= _BLOCKS_A_YEAR:
        return 0
    usual = np.median(volume[1 : 1 + _BLOCKS_A_YEAR])
    # Three standard deviations of a count, so that a small site's quiet month is no lag.
    complete = volume >= _COMPLETE_SHARE * usual - 3 * np.sqrt(usual)
    return BLOCK_DAYS * int(complete.argmax())
