"""The nightly job: find the subjects that changed, and score them a bounded batch at a time."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

import polars as pl
from pydantic import SecretStr
from sqlalchemy import Connection

from scoring.contract.model import Input, Model
from scoring.contract.progress import Progress, silent
from scoring.contract.sources import PATIENTS
from scoring.db import bulk, registry, results, roster, runs, schema, work
from scoring.db.changes import find_changes
from scoring.db.connection import database_url, safe_errors
from scoring.db.relations import Relations
from scoring.db.sources import snapshot
from scoring.db.units import require_units
from scoring.errors import NightroundsError, NotReady, describe
from scoring.evaluation.drift import Monitor
from scoring.jobs.batch import Task, score_batch
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.nights import next_due
from scoring.jobs.shrinkage import guard
from scoring.jobs.workers import Workers
from scoring.settings import Settings

_BYTES_PER_RECORD = 30
# A subject costs memory and result rows even when it has no records.
_BYTES_PER_SUBJECT = 200


@dataclass(frozen=True)
class RunOptions:
    full: bool = False
    accept_loss: bool = False
    workers: int | None = None
    dask: str | None = None
    # Records dated after this day wait. Today, unless it is given.
    as_of: date | None = None
    # A model that has had a successful run since this time is left alone.
    unless_since: datetime | None = None


def run(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    options: RunOptions = RunOptions(),
    progress: Progress = silent,
) -> Summary[runs.Run]:
    """Score with each model's active version."""
    settings = settings.model_copy(update={"database_url": SecretStr(database_url(settings))})
    with Workers(options.workers, options.dask) as workers:
        night = _Night(Relations(connection, settings), options, workers, progress)
        return for_each_model(names, night.run_model, lenient=bool(options.unless_since))


class _Night:
    def __init__(
        self, relations: Relations, options: RunOptions, workers: Workers, progress: Progress
    ) -> None:
        self.relations, self.options, self.workers = relations, options, workers
        self.connection, self.settings = relations.connection, relations.settings
        self.progress, self.as_of = progress, options.as_of or self.settings.today()
        self.roster_is_fresh = False

    def run_model(self, model: Model) -> runs.Run:
        connection, due = self.connection, self.options.unless_since
        with runs.job_lock(connection, model.name):
            with connection.begin():
                if due and runs.succeeded_since(connection, model.name, due):
                    raise NotReady("It has run already.")
                version = registry.require_active(connection, model)
                run_id, since_run = runs.start(
                    connection,
                    model.name,
                    version,
                    self.as_of,
                    self.options.full,
                    next_due(self.settings, model),
                )
            try:
                with safe_errors():
                    return self._complete(model, version, run_id, since_run)
            except BaseException as error:
                ending = (
                    ("failed", describe(error))
                    if isinstance(error, Exception)
                    else ("interrupted",)
                )
                # If the database is gone too, the next run marks this one as interrupted.
                with suppress(NightroundsError), safe_errors(), connection.begin():
                    runs.finish(connection, run_id, *ending)
                raise

    def _complete(self, model: Model, version: str, run_id: int, since_run: int) -> runs.Run:
        connection, step = self.connection, f"Scoring {model.name}"
        self.progress(step, 0)
        with connection.begin():
            card = registry.load(connection, model, version).card
            stored = results.count_subjects(connection, model)
        self._refresh_roster()
        batches, sizes, rescored = self._plan(model, version, run_id, since_run, stored)
        task = Task(self.settings, model.name, version, run_id, since_run, self.as_of, sizes)
        monitor = Monitor(card.spreads)
        with closing(self.workers.each(partial(score_batch, task), batches)) as parts:
            for done, part in enumerate(parts, start=1):
                monitor.merge(part)
                self.progress(step, done / len(batches))

        with connection.begin():
            unchanged = max(0, results.count_subjects(connection, model) - rescored)
            if rescored + unchanged > 2 * stored:
                tables = (schema.scores, schema.fingerprints, schema.note_scores, schema.mentions)
                bulk.analyze(connection, *tables[: 2 if model.subjects == PATIENTS else 4])
            if self.settings.history_days is not None:
                results.prune_history(connection, model, self.settings.history_days)
            results.tally_month(connection, model, self.as_of)
            runs.record_drift(connection, run_id, monitor.drift())
            runs.add_counts(connection, run_id, {}, unchanged=unchanged)
            return runs.finish(connection, run_id, "succeeded")

    def _refresh_roster(self) -> None:
        if self.roster_is_fresh:
            return
        patients = None
        if not self.relations.of(PATIENTS).ours:
            # With no limit on dates, so that the views learn of a death on its day.
            with snapshot(self.relations, (), date.max) as sources:
                parts = list(sources.parts(Input(PATIENTS, PATIENTS.names)))
            # A patient on two different rows is listed by id alone, and the run says why.
            patients = pl.concat(part.records for part in parts).unique()
            alone = pl.col("patient_id").is_unique()
            patients = patients.select(
                "patient_id", pl.when(alone).then(pl.exclude("patient_id"))
            ).unique()
        with self.connection.begin():
            if patients is not None and not self.options.accept_loss:
                guard({"patients": roster.size(self.connection)}, {"patients": patients.height})
            roster.refresh(self.connection, patients)
        self.roster_is_fresh = True

    def _plan(
        self, model: Model, version: str, run_id: int, since_run: int, stored: int
    ) -> tuple[list[int], dict[str, int], int]:
        """Store the batches. Gives their numbers, the sources' sizes and the subjects to score."""
        connection = self.connection
        with snapshot(self.relations, model.sources, self.as_of) as sources:
            sizes = {source.name: sources.count(source) for source in model.sources}
            if not self.options.accept_loss:
                guard(runs.source_sizes(connection, model.name), sizes)
            hashed = results.any_can_stand(connection, model, version, since_run)
            if not hashed and sizes[model.subjects.name]:
                # Everyone is to be scored, so the libraries can load while Postgres lists them.
                self.workers.meanwhile(model.import_scorer)
            changes, orphans = find_changes(sources, model, version, since_run, hashed)
            rescored = int(changes["present"].sum())
            if not self.options.accept_loss:
                name = model.subjects.name
                guard({name: stored}, {name: stored - (changes.height - rescored)})
            if rescored:
                require_units(sources, model)
            last_day = sources.last_day(model.learns_from) if rescored else None
        batches = split_into_batches(changes, int(self.settings.batch_megabytes * 1e6))
        with connection.begin():
            work.plan(connection, run_id, batches)
            runs.record(
                connection,
                run_id,
                source_rows=sizes,
                data_through=last_day,
                orphans=orphans,
            )
        return batches["batch"].to_list(), sizes, rescored


def split_into_batches(changes: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Each batch holds one patient of any size, and at most `limit` more bytes of records.

    A patient's notes share a batch, so that a reader never sees some rescored and some not.
    """
    size = pl.col("bytes") + _BYTES_PER_RECORD * pl.col("records") + _BYTES_PER_SUBJECT
    return (
        changes.sort("patient_id", "subject_id")
        .with_columns(batch=size.cum_sum() // max(limit, 1))
        .with_columns(
            pl.when(pl.col("patient_id").is_last_distinct()).then("batch").backward_fill()
        )
        .group_by("batch", maintain_order=True)
        .agg(pl.col("records").sum(), subjects="subject_id")
    )
