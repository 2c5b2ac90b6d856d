"""For `check`: how many patients there are to learn from, in bounded memory."""

import math

from sqlalchemy import Connection

from scoring.contract.inputs import combined
from scoring.contract.model import Census, Model
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.jobs.training.train import read_training_records
from scoring.models.common.census import MIN_PATIENTS
from scoring.settings import Settings

# With more rows than this in a model's sources, Postgres sends only a sample of the patients.
MOST_ROWS = 1_500_000
# A note takes about as much memory as so many other rows.
_ROWS_IN_A_NOTE = 10


def take_census(
    connection: Connection, settings: Settings, model: Model
) -> tuple[dict[str, Census], int]:
    """Each outcome's counts for the whole site, and one in how many patients was read for them."""
    inputs = combined(*model.inputs, *model.training_inputs)
    wanted = [read.source for read in inputs]
    with snapshot(Relations(connection, settings), wanted, settings.today()) as sources:
        rows = 0
        for read in inputs:
            has_prose = any(read.source[name].kind == "prose" for name in read.columns)
            rows += sources.count(read.source) * (_ROWS_IN_A_NOTE if has_prose else 1)
    one_in = max(1, math.ceil(rows / MOST_ROWS))
    records = read_training_records(connection, settings, model, one_in)
    counts = model.census(records, settings.training_options())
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
