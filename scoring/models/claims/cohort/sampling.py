"""Fewer examples that stand for them all. Every onset is kept, and the rest are weighted."""

import numpy as np
import polars as pl

from scoring.models.common.seeding import at_most

# These bound memory.
MAX_WITH_OUTCOME = 60_000
MAX_WITHOUT_OUTCOME = 200_000
# More examples without the outcome than this add time to training, and no accuracy.
_ENOUGH_WITHOUT = 20_000
_WITHOUT_PER_ONSET = 40
# An index date that weighs less than this may be left out.
_LEAST_WEIGHT = 0.5

_WEIGHT = pl.col("weight")
_IS_LAST = pl.col("patient_id").is_last_distinct()


def thinned(eligible: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """One year's index dates, with the light ones kept by chance and made heavier for it.

    The last before an onset always stays, since it is the likeliest to have it within the horizon.
    """
    is_needed = _IS_LAST & pl.col("onset").is_not_null()
    chance = pl.when(is_needed).then(1).otherwise((_WEIGHT / _LEAST_WEIGHT).clip(upper_bound=1))
    return (
        eligible.with_columns(chance=chance)
        .filter(pl.lit(random.random(eligible.height)) < pl.col("chance"))
        .with_columns(_WEIGHT / pl.col("chance"))
        .drop("chance")
    )


def sampled(
    examples: pl.DataFrame, random: np.random.Generator, share: float, for_training: bool
) -> pl.DataFrame:
    """A batch with a `share` of the site's patients has that share of each limit."""
    cases = examples.filter(label=True)
    one_each = cases.filter(_IS_LAST)
    limit = share * MAX_WITHOUT_OUTCOME
    if for_training:
        limit = min(limit, max(share * _ENOUGH_WITHOUT, _WITHOUT_PER_ONSET * one_each.height))
    more_cases = _weighted_sample(cases.remove(_IS_LAST), share * MAX_WITH_OUTCOME, random)
    without = _weighted_sample(examples.filter(label=False), limit, random)
    return pl.concat([one_each, more_cases, without])


def _weighted_sample(rows: pl.DataFrame, limit: float, random: np.random.Generator) -> pl.DataFrame:
    sample = at_most(rows, round(limit), random)
    return sample.with_columns(_WEIGHT * rows.height / max(sample.height, 1))
