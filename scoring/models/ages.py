"""Age, and the ages that a version may score."""

from typing import Self

import polars as pl
from pydantic import BaseModel

# How far beyond the ages seen in training a score is still served.
MARGIN_YEARS = 10


def age_on(day: str) -> pl.Expr:
    years = (pl.col(day) - pl.col("birth_date")).dt.total_days() / 365.25
    return pl.when(years.is_between(0, 120)).then(years)


class AgeRange(BaseModel, frozen=True):
    youngest: float
    oldest: float

    @classmethod
    def of(cls, ages: pl.Series) -> Self | None:
        """None where most ages are unknown: a score then does not require one."""
        if ages.count() * 2 <= ages.len():
            return None
        known = ages.drop_nulls().to_numpy()
        return cls(youngest=known.min(), oldest=known.max())


def age_reason(ages: AgeRange | None) -> pl.Expr:
    """Why `age` cannot be scored, or null. Risk turns on age too much to assume one."""
    if ages is None:
        return pl.lit(None, pl.String)
    age = pl.col("age")
    learned = f"{int(ages.youngest)} to {int(ages.oldest)}"
    return (
        pl.when(age.is_null())
        .then(pl.lit("birth date missing or impossible"))
        .when(~age.is_between(ages.youngest - MARGIN_YEARS, ages.oldest + MARGIN_YEARS))
        .then(pl.lit(f"age far outside the training range ({learned})"))
    )
