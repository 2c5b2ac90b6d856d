"""The whole hospital, a bounded number of patients at a time."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl

from scoring.contract.frames import Records, schema_of
from scoring.contract.sources import SOURCES
from scoring.demo import Habit
from scoring.demo.charts import make_conditions, make_medications
from scoring.demo.claims import make_claims
from scoring.demo.habits import HABITS
from scoring.demo.notes import make_notes
from scoring.demo.observations import make_observations, with_visits_as_observations
from scoring.demo.people import make_people
from scoring.demo.visits import make_visits

PATIENTS_PER_PART = 20_000


@dataclass(frozen=True)
class Part:
    # The hidden truth, from which `people.true_risk` works.
    people: pl.DataFrame
    records: Records


def generate(
    patients: int, seed: int, last_day: date, habits: Collection[Habit] = ()
) -> Iterator[Part]:
    """The same arguments give the same hospital."""
    for first in range(0, patients, PATIENTS_PER_PART):
        random = np.random.default_rng([seed, first])
        numbers = range(first + 1, min(first + PATIENTS_PER_PART, patients) + 1)
        people = make_people(numbers, last_day, random)
        death = pl.col("death_on")
        tables = {
            "patients": people.with_columns(death_date=pl.when(death <= last_day).then(death)),
            "coverage": _coverage(people, last_day),
            "visits": make_visits(people, random),
            "notes": make_notes(people, random),
            "claims": make_claims(people, random),
        }
        records: Records = {name: _fit(name, frame) for name, frame in tables.items()}
        for habit, apply in HABITS.items():
            if habit in habits:
                records = apply(records, people, random)
        # A stream of their own, so that these tables and the habits do not move each other's.
        records = _with_charts(records, people, np.random.default_rng([seed, first, 1]))
        if Habit.RESULTS_AS_OBSERVATIONS in habits:
            records = with_visits_as_observations(records)
        if Habit.NO_CLAIMS in habits:
            records = {**records, "claims": records["claims"].clear()}
        yield Part(people, records)


def _with_charts(records: Records, people: pl.DataFrame, random: np.random.Generator) -> Records:
    """They follow from the visits and claims, and so share those tables' habits."""
    tables = {
        "conditions": make_conditions(records["claims"], random),
        "medications": make_medications(records["claims"], random),
        "observations": make_observations(records, people, random),
    }
    return {**records, **{name: _fit(name, frame) for name, frame in tables.items()}}


def _coverage(people: pl.DataFrame, last_day: date) -> pl.DataFrame:
    """A period before the person's gap, and one after it. One that goes on has no end."""
    day = pl.duration(days=1)
    last_seen = pl.col("last_seen")
    before = people.with_columns(
        start_date="joined_on", end_date=pl.min_horizontal(pl.col("gap_from") - day, last_seen)
    )
    after = people.with_columns(start_date=pl.col("gap_to") + day, end_date=last_seen)
    end = pl.col("end_date")
    periods = pl.concat([before, after]).filter(pl.col("start_date") <= end)
    return periods.with_columns(pl.when(end < last_day).then(end))


def _fit(table: str, frame: pl.DataFrame) -> pl.DataFrame:
    """The table's own columns, without the hidden ones."""
    source = SOURCES[table]
    schema = schema_of(source, (name for name in source.names if name in frame))
    return frame.select(schema.names()).cast(schema)
