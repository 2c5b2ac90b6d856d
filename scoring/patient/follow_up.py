"""Follow-up, for every model: whether an outcome is known never depends on what it was."""

import numpy as np
import polars as pl

from scoring.patient.observation import Observation

_INDEX, _ONSET, _DUE = pl.col("index_date"), pl.col("onset"), pl.col("due")


def follow(examples: pl.DataFrame, observation: Observation, death_competes: bool) -> pl.DataFrame:
    """The examples whose outcome is known, with a `label`, and weighted to stand for them all.

    `examples` has patient_id, index_date, weight, death_date, the day its horizon is `due`, and any
    `onset`. The outcome is known if the patient stayed under observation until the onset
    or the horizon. An onset after they were lost is not read, since its absence would not show.
    With `death_competes`, dying without the disease is a known "no". Otherwise it is a loss.
    """
    until = pl.col("observed_until")
    decided = pl.min_horizontal(_ONSET, _DUE, *(["death_date"] if death_competes else []))
    followed = (
        examples.with_columns(observation.until(examples, "index_date"))
        # Later index dates could be known only by falling ill.
        .filter(until.is_not_null(), observation.span.last >= _DUE)
        .with_columns(
            label=pl.when(decided <= until).then((_ONSET <= _DUE).fill_null(False)),
            days=(pl.min_horizontal(decided, until) - _INDEX).dt.total_days(),
        )
    )
    # Patients leave faster in some years than in others, so each year is weighted by itself.
    years_back = (_INDEX.max() - _INDEX).dt.total_days() // 366
    by_year = (
        followed.with_row_index("order")
        .with_columns(years_back=years_back)
        # If nobody stayed to the horizon, there is nobody to stand for those who stayed well.
        .filter((until >= _DUE).any().over("years_back"))
    )
    weighted = [weigh_known(part) for part in by_year.partition_by("years_back") or [by_year]]
    return pl.concat(weighted).sort("order").select(*examples.columns, "label")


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
