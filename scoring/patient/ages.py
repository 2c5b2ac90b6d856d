"""Age, and the ages that a version may score."""

import math
from typing import Self

import polars as pl
from pydantic import BaseModel

from scoring.contract.privacy import SMALLEST_CELL

# How far beyond the ages seen in training a score is still served.
MARGIN_YEARS = 10
# The margin does not reach from adults down to children.
ADULT_YEARS = 18
# This share of the patients at either end does not count towards the range.
_TAIL_SHARE = 0.005


def age_on(day: str) -> pl.Expr:
    years = (pl.col(day) - pl.col("birth_date")).dt.total_days() / 365.25
    return pl.when(years.is_between(0, 120)).then(years)


class AgeRange(BaseModel, frozen=True):
    youngest: float
    oldest: float

    @classmethod
    def of(cls, examples: pl.DataFrame) -> Self | None:
        """Where the bulk of the patients' `age` lies. None where most ages are unknown.

        It is in whole years and leaves out the ends, so a mistyped birth date does not move it,
        and it is no one patient's age.
        """
        if examples["age"].count() * 2 <= examples.height:
            return None
        ages = (
            examples.drop_nulls("age")
            .group_by("patient_id")
            .agg(youngest=pl.col("age").min(), oldest=pl.col("age").max())
        )
        tail = min(max(SMALLEST_CELL - 1, int(_TAIL_SHARE * ages.height)), ages.height // 4)
        # Rounded inwards, so that each end stands for all the patients beyond it.
        youngest = math.ceil(ages["youngest"].sort()[tail])
        oldest = math.floor(ages["oldest"].sort(descending=True)[tail])
        return cls(youngest=min(youngest, oldest), oldest=max(youngest, oldest))

    def admits(self, age: pl.Expr) -> pl.Expr:
        lowest = self.youngest - MARGIN_YEARS
        if self.youngest >= ADULT_YEARS:
            lowest = max(lowest, ADULT_YEARS)
        return age.is_between(lowest, self.oldest + MARGIN_YEARS)

    def __str__(self) -> str:
        return f"{int(self.youngest)} to {int(self.oldest)}"


def age_reason(ages: AgeRange | None) -> pl.Expr:
    """Why `age` cannot be scored, or null. Risk turns on age too much to assume one."""
    if ages is None:
        return pl.lit(None, pl.String)
    age = pl.col("age")
    return (
        pl.when(age.is_null())
        .then(pl.lit("birth date missing or impossible"))
        .when(~ages.admits(age))
        .then(pl.lit(f"age far outside the training range ({ages})"))
    )
