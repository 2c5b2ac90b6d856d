"""Weights that make up for patients who were lost before their outcome was known."""

import numpy as np
import polars as pl


def weigh_known(examples: pl.DataFrame) -> pl.DataFrame:
    """Keep the examples with a `label`, with `weight` raised to stand in for the others.

    Dropping the lost would inflate risk, since early events are seen more often than
    event-free years. So each hands its weight on to those who were still followed when it was
    lost (inverse Kaplan-Meier weighting). `days` runs from the index date to the loss or event.
    """
    days, weights = examples["days"].to_numpy(), examples["weight"].to_numpy()
    known = examples["label"].is_not_null().to_numpy()
    span = days.max(initial=0) + 1
    lost = np.bincount(days[~known], weights[~known], minlength=span)
    ended = np.bincount(days, weights, minlength=span)
    followed_on = ended[::-1].cumsum()[::-1] - ended
    staying = np.divide(followed_on, followed_on + lost, out=np.ones(span), where=lost > 0)
    reached = np.concatenate([[1], staying.cumprod()])
    return examples.filter(known).with_columns(weight=weights[known] / reached[days[known]])
