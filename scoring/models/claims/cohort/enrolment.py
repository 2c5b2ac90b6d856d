"""Which days are index dates: the days of a patient's records, a year at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Self

import polars as pl


@dataclass(frozen=True)
class Enrolment:
    """The days from which index dates are taken.

    >>> print(Enrolment.of(data_end=date(2025, 6, 30), years_before=3))
    2021-07-01 to 2022-06-30
    """

    first: date
    last: date

    @classmethod
    def of(cls, data_end: date, years_before: int) -> Self:
        last = pl.lit(data_end).dt.offset_by(f"-{years_before}y")
        first = last.dt.offset_by("-1y") + pl.duration(days=1)
        return cls(*pl.select(first=first, last=last).row(0))

    @classmethod
    def spanning(cls, periods: Sequence[Self]) -> Self:
        return cls(periods[0].first, periods[-1].last)

    def __str__(self) -> str:
        return f"{self.first} to {self.last}"


def enrolled(days: pl.DataFrame, enrolment: Enrolment) -> pl.DataFrame:
    """Each `patient_id` and `index_date` in the period, with a `weight` and `as_last`.

    Picking one date for each patient would look ahead. Instead, a date counts for less the more
    went before it, so that frequent visitors do not outweigh everyone else. Three dates have the
    weights 1, 1/2 and 1/3.

    Their `as_last` is 0, 0 and 3. Times that, the weights count each patient once, at their last
    date, as a run scores them.
    """
    rank = pl.int_range(1, pl.len() + 1).over("patient_id")
    is_last = pl.col("patient_id").is_last_distinct()
    return (
        days.select("patient_id", index_date="day")
        .filter(pl.col("index_date").is_between(enrolment.first, enrolment.last))
        .unique()
        .sort("patient_id", "index_date")
        .with_columns(weight=1 / rank, as_last=pl.when(is_last).then(rank).otherwise(0))
    )
