"""For `check`: how many patients there are to learn from, in bounded memory."""

import math

from sqlalchemy import Connection

from scoring.contract.batches import count_batches
from scoring.contract.model import Census, Model
from scoring.jobs.training.records import read_training_records
from scoring.models.common.census import MIN_PATIENTS
from scoring.settings import Settings


def take_census(
    connection: Connection, settings: Settings, model: Model
) -> tuple[dict[str, Census], int]:
    """Each outcome's counts for the whole site, and one in how many patients was read for them."""
    records = read_training_records(connection, settings, model)
    # Of a large site, only the first batch is read.
    counts = model.census(records, settings.training_options())
    one_in = count_batches(records)
    return {outcome: _scaled(census, one_in) for outcome, census in counts.items()}, one_in


def _scaled(sample: Census, one_in: int) -> Census:
    if one_in == 1:
        return sample
    eligible, having = sample.eligible * one_in, sample.having * one_in
    fewest = min(sample.having, sample.eligible - sample.having)
    # Two standard deviations below the count, so that a lucky sample promises nothing.
    is_enough = not sample.shortfall or (fewest - 2 * math.sqrt(fewest)) * one_in >= MIN_PATIENTS
    doubt = "The sample has too few to tell whether that is enough. `train` reads them all."
    return Census(eligible, having, None if is_enough else doubt)
