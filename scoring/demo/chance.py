"""Seeded random columns, for use inside Polars expressions."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl


@dataclass(frozen=True)
class Chance:
    """Every call draws a new column of `rows` values.

    It draws when it is called, and not when the expression is evaluated. So a change in the order
    of the calls gives another hospital for the same seed.
    """

    random: np.random.Generator
    rows: int

    def uniform(self) -> pl.Expr:
        return pl.lit(pl.Series(self.random.random(self.rows)))

    def normal(self, spread: float = 1) -> pl.Expr:
        return pl.lit(pl.Series(self.random.normal(0, spread, self.rows)))

    def exponential(self) -> pl.Expr:
        return pl.lit(pl.Series(self.random.exponential(size=self.rows)))

    def of(self, probability: float | pl.Expr) -> pl.Expr:
        """True with this probability."""
        return self.uniform() < probability

    def choice(self, shares: Mapping[str | None, float]) -> pl.Expr:
        picks = self.random.choice(len(shares), self.rows, p=list(shares.values()))
        return pl.lit(pl.Series(list(shares), dtype=pl.String).gather(picks))

    def pick(self, *options: str | None) -> pl.Expr:
        return self.choice(dict.fromkeys(options, 1 / len(options)))
