"""The columns of a frame of readings, which are those of `visits`."""

import polars as pl

from scoring.contract.frames import schema_of
from scoring.contract.sources import VISITS

COLUMNS = [name for name in VISITS.names if name != "visit_id"]
SCHEMA = schema_of(VISITS, COLUMNS)
NUMBERS = [column.name for column in VISITS.columns if column.measurement]
# Each has its choices in order, from the least of the habit to the most.
HABITS = {column.name: column.choices for column in VISITS.columns if column.choices}
FLAGS = [column.name for column in VISITS.columns if column.kind == "flag"]

IS_MEASURED = pl.any_horizontal(pl.col(NUMBERS).is_not_null())
