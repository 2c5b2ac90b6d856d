"""The nightly job: find the subjects that changed, and score them a bounded batch at a time."""

from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

import polars as pl
from pydantic import SecretStr
from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.sources import PATIENTS
from scoring.db import bulk, registry, schema
from scoring.db.connection import database_url, safe_errors
from scoring.db.results import runs, work, writing
from scoring.db.sources import high_points, sources_in_use
from scoring.db.sources.changes import Changes, find_changes
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import Size, snapshot
from scoring.db.sources.units import require_units
from scoring.errors import NightroundsError, NotReady, describe
from scoring.evaluation.drift import Monitor
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.nightly.batch import Task, score_batch
from scoring.jobs.nightly.roster import refresh_roster
from scoring.jobs.nightly.shrinkage import count_input, guard, highest
from scoring.jobs.nightly.workers import THREADS, Workers
from scoring.jobs.scheduling.cron import next_due
from scoring.models import MODELS
from scoring.settings import Settings

_BYTES_PER_RECORD = 30
# A subject costs memory and result rows even when it has no records.
_BYTES_PER_SUBJECT = 200
_SMALLEST_SHARE = 500_000
# Keys that clash change their subjects, so where few changed, few records were lost that way.
_FEW_CHANGED = 0.05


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


@dataclass(frozen=True)
class _Survey:
    """The sources as a model's run found them."""

    changes: Changes
    sizes: dict[str, Size]
    # How much is usable now, and the most that has been of late.
    counts: dict[str, int]
    high_point: dict[str, int]


def run(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    options: RunOptions = RunOptions(),
    progress: Progress = silent,
) -> Summary[runs.Run]:
    """Score with each model's active version."""
    settings = settings.model_copy(update={"database_url": SecretStr(database_url(settings))})
    relations = Relations(connection, settings)
    with Workers(options.workers, options.dask) as workers:
        night = _Night(relations, options, workers, progress)
        summary = for_each_model(names, night.run_model, lenient=bool(options.unless_since))
    if outcomes := [
        outcome for done in summary.done for outcome in MODELS[done.model].outcome_names
    ]:
        try:
            with safe_errors(), connection.begin():
                writing.tally_month(connection, outcomes, night.as_of)
        except NightroundsError as error:
            summary.fail("risk_monthly", error)
    return summary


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
            hashed = writing.any_can_stand(connection, model, version, since_run)
        if not self.roster_is_fresh:
            refresh_roster(self.relations, self.as_of, self.options.accept_loss)
            self.roster_is_fresh = True
        survey = self._survey(model, version, since_run, hashed)
        changes = survey.changes
        batches = split_into_batches(changes.subjects, int(self.settings.batch_megabytes * 1e6))
        with connection.begin():
            work.plan(connection, run_id, batches)
            self._record(model, run_id, survey)

        standing = since_run if hashed else None
        task = Task(
            self.settings, model.name, version, run_id, standing, self.as_of, survey.high_point
        )
        monitor, numbers = Monitor(card.spreads), batches["batch"].to_list()
        with closing(self.workers.each(partial(score_batch, task), numbers)) as parts:
            for done, part in enumerate(parts, start=1):
                monitor.merge(part)
                self.progress(step, done / len(numbers))

        with connection.begin():
            if changes.rescored + changes.unchanged > 2 * changes.stored:
                tables = (schema.scores, schema.fingerprints, schema.note_scores, schema.mentions)
                bulk.analyze(connection, *tables[: 2 if model.subjects == PATIENTS else 4])
            if self.settings.history_days is not None:
                writing.prune_history(connection, model, self.settings.history_days)
            runs.record_drift(connection, run_id, monitor.drift())
            runs.add_counts(connection, run_id, {}, None, unchanged=changes.unchanged)
            return runs.finish(connection, run_id, "succeeded")

    def _survey(self, model: Model, version: str, since_run: int, hashed: bool) -> _Survey:
        """The changes, unless they look like a fault."""
        accept_loss, name = self.options.accept_loss, model.subjects.name
        with snapshot(self.relations, model.sources, self.as_of) as sources:
            history = [] if accept_loss else high_points.recent(self.connection, model.name)
            last, high_point = history[-1] if history else {}, highest(history)
            sizes = {read.source.name: sources.size(read) for read in model.inputs}
            counts = {source: size.rows for source, size in sizes.items()}
            guard(high_point, counts)
            if counts[name] and (last | counts != last or not hashed):
                # There will be scoring to do, so its libraries can load while Postgres works.
                self.workers.meanwhile(model.scorer_class)
            changes = find_changes(sources, model, version, since_run, hashed)
            changed = changes.subjects.height
            # Where no fingerprint changed, nothing that the model uses did.
            if changed or not history:
                keys = not history or changed > _FEW_CHANGED * changes.stored
                for read in model.inputs:
                    counts |= count_input(sources, read, sizes[read.source.name], keys)
            if changes.rescored:
                # Before the guard, to which a column in another unit is only one that was lost.
                require_units(sources, model)
        guard(high_point, counts)
        if not accept_loss:
            gone = changed - changes.rescored
            guard({name: changes.stored}, {name: changes.stored - gone})
        # What was not counted tonight is as it was.
        return _Survey(changes, sizes, last | counts, highest([high_point, counts]))

    def _record(self, model: Model, run_id: int, survey: _Survey) -> None:
        connection, changes = self.connection, survey.changes
        if changes.rescored or changes.unchanged:
            sources_in_use.require_same(connection, self.settings)
            sources_in_use.store(connection, self.settings)
        high_points.remember(connection, model.name, survey.counts, self.options.accept_loss)
        rows = {name: size.rows for name, size in survey.sizes.items()}
        waiting = {
            f"{name} that wait for their date to come": size.waiting
            for name, size in survey.sizes.items()
            if size.waiting
        }
        runs.record(connection, run_id, source_rows=rows, orphans=changes.orphans, remarks=waiting)


def split_into_batches(changes: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Each batch holds one patient of any size, and at most `limit` more bytes of records.

    A patient's notes share a batch, so that a reader never sees some rescored and some not.
    """
    size = pl.col("bytes") + _BYTES_PER_RECORD * pl.col("records") + _BYTES_PER_SUBJECT
    # A small night is still shared out among the threads.
    limit = min(limit, max(changes.select(size.sum()).item() // THREADS + 1, _SMALLEST_SHARE))
    return (
        changes.sort("patient_id", "subject_id")
        .with_columns(batch=size.cum_sum() // max(limit, 1))
        .with_columns(
            pl.when(pl.col("patient_id").is_last_distinct()).then("batch").backward_fill()
        )
        .group_by("batch", maintain_order=True)
        .agg(pl.col("records").sum(), subjects="subject_id")
    )
