"""Reading the records that a model learns from and is judged on, in bounded memory."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

import numpy as np
import polars as pl
from sqlalchemy import Connection

from scoring.contract.batches import Batches
from scoring.contract.frames import Records
from scoring.contract.inputs import Input, combined
from scoring.contract.model import Model
from scoring.contract.sources import PATIENTS
from scoring.db.sources import volume
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import Snapshot, snapshot
from scoring.db.sources.units import require_units
from scoring.errors import NightroundsError, NotReady
from scoring.patient.deaths import without_false_deaths
from scoring.settings import Settings

# A site with more values than this (rows times columns) is read in batches.
MOST_VALUES = 15_000_000
# A batch of fewer would not show how patients are followed, which a forecast's labels rest on.
FEWEST_PATIENTS = 5000
# With a smaller share than this of the rows that were counted, a reload may have begun.
_INTACT_SHARE = 0.95
# So many rows may come or go in the ordinary way.
_EDITED_ROWS = 20

_EVERY_PATIENT = Input(PATIENTS, PATIENTS.names)


class NothingToLearn(NotReady):
    """The site has none of a model's records, so not even a starter is served."""


def read_training_records(connection: Connection, settings: Settings, model: Model) -> Records:
    """A large site's are `Batches`, which go on reading from the connection."""
    reader = _Reader(connection, settings, model, settings.today())
    with reader.snapshot() as sources:
        require_units(sources, model)
        if not any(map(sources.count, model.learns_from)):
            raise _nothing_to_learn(model)
        if sum(volume.count_values(sources, read) for read in reader.personal) <= MOST_VALUES:
            records = sources.records(reader.inputs)
            if all(records[source.name].is_empty() for source in model.learns_from):
                raise _nothing_to_learn(model)
            return without_false_deaths(records)
        return reader.batches(sources)


@dataclass(frozen=True)
class _Reader:
    connection: Connection
    settings: Settings
    model: Model
    # The same for every batch, though midnight may pass.
    today: date

    @property
    def inputs(self) -> tuple[Input, ...]:
        return combined(*self.model.inputs, *self.model.training_inputs, _EVERY_PATIENT)

    @property
    def personal(self) -> list[Input]:
        return [read for read in self.inputs if "patient_id" in read.source.names]

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        """One for each batch, so that the hospital's own loads need not wait for them all."""
        relations = Relations(self.connection, self.settings)
        with snapshot(relations, (read.source for read in self.inputs), self.today) as sources:
            yield sources

    def batches(self, sources: Snapshot) -> Batches:
        patients = self._sized_patients(sources)
        count = math.ceil(patients["values"].sum() / MOST_VALUES)
        if self.model.forecasts:
            count = min(count, patients.height // FEWEST_PATIENTS)
        count = max(1, min(count, patients.height))
        # The same patients fall into the same batches, whatever the seed.
        numbers = np.random.default_rng(0).permutation(patients.height) % count
        patients = patients.with_columns(batch=numbers)
        sizes = patients.group_by("batch").agg(pl.col(r.source.name).sum() for r in self.personal)
        patients = patients.select(*PATIENTS.names, "batch", "rows")
        # Such as the drug map. They go whole into every batch.
        others = [read for read in self.inputs if read not in self.personal]
        shared = {
            name: rows for name, rows in sources.records(others).items() if name != "patients"
        }

        def read(number: int) -> Records:
            theirs = patients["patient_id"].filter(patients["batch"] == number).to_list()
            return {**self._batch(theirs, sizes.filter(batch=number).row(0, named=True)), **shared}

        return Batches(count, patients, read)

    def _sized_patients(self, sources: Snapshot) -> pl.DataFrame:
        """Those who have `rows` to learn from, with their `values` and their rows in each source.

        To leave the others out keeps, say, a few thousand examined patients together in one batch.
        """
        patients = sources.records([_EVERY_PATIENT])[PATIENTS.name].with_columns(values=0)
        for read in self.personal:
            found = patients.select("patient_id").join(
                volume.by_patient(sources, read), "patient_id", "left", maintain_order="left"
            )
            patients = patients.with_columns(
                pl.col("values") + found["values"].fill_null(0),
                found["rows"].fill_null(0).alias(read.source.name),
            )
        rows = pl.sum_horizontal(source.name for source in self.model.learns_from)
        patients = patients.with_columns(rows=rows).filter(pl.col("rows") > 0)
        if patients.is_empty():
            raise _nothing_to_learn(self.model)
        return patients.sort("patient_id")

    def _batch(self, patients: list[str], counted: dict[str, int]) -> Records:
        with self.snapshot() as sources:
            for read in self.personal:
                name = read.source.name
                rows = volume.count_rows(sources, read, patients)
                fewer, more = sorted([rows, counted[name]])
                if fewer < _INTACT_SHARE * more - _EDITED_ROWS:
                    raise NightroundsError(
                        f"The source {name} changed while it was being read: a batch of patients "
                        f"had {counted[name]:,} rows, and then {rows:,}. Try again later."
                    )
            return without_false_deaths(sources.records(self.personal, patients))


def _nothing_to_learn(model: Model) -> NothingToLearn:
    lacking = " or ".join(source.name for source in model.learns_from)
    return NothingToLearn(
        f"There are no {lacking} of known patients to learn from. "
        "Load them and their patients with `nightrounds import`."
    )
