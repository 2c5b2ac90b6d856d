"""One night's steps: each model's run, and that of the patient record.

For each, `survey` finds the changes and `planning` splits them into batches. The `workers` then
give each to `batch` or to `record`, which reads its records and stores the results.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import cached_property, partial
from typing import TypeVar

import polars as pl
from sqlalchemy import Connection

from scoring.contract.model import Model, Step
from scoring.contract.progress import Progress
from scoring.contract.record import RECORD
from scoring.contract.shadow import Shadow
from scoring.contract.version import TrainingOptions
from scoring.db import registry
from scoring.db.connection import safe_errors
from scoring.db.results import coverage, fingerprints, history, runs, shadow_scores, writing
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources.changes import Changes
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.errors import NightroundsError, NotReady, describe
from scoring.evaluation.drift import Monitor
from scoring.jobs.nightly import definitions
from scoring.jobs.nightly.batch import Task, score_batch
from scoring.jobs.nightly.planning import store_plan
from scoring.jobs.nightly.record import keep_batch
from scoring.jobs.nightly.roster import refresh_roster
from scoring.jobs.nightly.survey import Passes, Survey, survey_sources
from scoring.jobs.nightly.workers import Workers
from scoring.jobs.scheduling.cron import next_due

# When a model has this many times the subjects that it had, the planner must be told.
_ANALYZE_ABOVE_GROWTH = 2
T = TypeVar("T")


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


class Night:
    """What the runs of one night share."""

    def __init__(
        self,
        relations: Relations,
        options: RunOptions,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.relations = relations
        self.connection = relations.connection
        self.settings = relations.settings
        self.options = options
        self.workers = workers
        self.progress = progress
        self.as_of = options.as_of or self.settings.today()
        self.passes = Passes()
        self.roster_is_fresh = False
        self.notes_were_read = False

    def run_model(self, model: Model) -> runs.Run:
        connection = self.connection
        with runs.job_lock(connection, model.name):
            with connection.begin():
                if self._has_run(model):
                    raise NotReady("It has run already.")
                version = registry.require_active(connection, model)
                writing.require_own_outcomes(connection, model)
            self.notes_were_read |= model.scores_records
            with self._running(model, version, self.options.full) as (run_id, reusable):
                return self._score(model, run_id, reusable)

    def keep_record(self, full: bool) -> runs.Run | None:
        """None if it has run already, or there are no patients."""
        connection = self.connection
        # Models that run side by side each end with this step, and so take turns.
        with runs.job_lock(connection, RECORD.name, wait=True):
            with connection.begin():
                if self._has_run(RECORD) and not self.notes_were_read:
                    return None
            with self._running(RECORD, None, full) as (run_id, reusable):
                options = definitions.options_of(self.settings)
                changes, _ = self._work_through(RECORD, run_id, reusable, options, keep_batch)
                with connection.begin():
                    coverage.refresh_cutoff(connection)
                    done = self._finish(RECORD, run_id, changes)
        return done if changes.stored or changes.rescored else None

    def run_shadow(self, model: Model, version: str) -> runs.Run:
        connection = self.connection
        step = Shadow(model, version)
        with runs.job_lock(connection, step.name):
            with connection.begin():
                if self._has_run(step):
                    raise NotReady("It has run already.")
            with self._running(step, version, self.options.full) as (run_id, reusable):
                with connection.begin():
                    options = registry.load(connection, model, version).card.options
                changes, _ = self._work_through(step, run_id, reusable, options, score_batch)
                with connection.begin():
                    return self._finish(step, run_id, changes)

    def _has_run(self, step: Step) -> bool:
        since = self.options.unless_since
        return since is not None and runs.succeeded_since(self.connection, step.name, since)

    @cached_property
    def _drug_map(self) -> pl.DataFrame:
        return definitions.read_drug_map(self.relations, self.as_of, self.options.accept_loss)

    @contextmanager
    def _running(
        self, step: Step, version: str | None, full: bool
    ) -> Iterator[tuple[int, Reusable]]:
        """A row in `runs`, which any failure is written to. Gives its id, and what it may reuse."""
        connection = self.connection
        due = next_due(self.settings, step)
        with connection.begin():
            run_id = runs.start(connection, step.name, version, self.as_of, full, due)
        with _recording_failure(connection, run_id), safe_errors():
            checksum = None
            if definitions.reads_conditions(step):
                checksum = definitions.checksum_of(step, self.settings, self._drug_map)
            with connection.begin():
                since_run = runs.define(connection, run_id, checksum)
            yield run_id, Reusable(version or "", since_run)

    def _score(self, model: Model, run_id: int, reusable: Reusable) -> runs.Run:
        connection = self.connection
        with connection.begin():
            card = registry.load(connection, model, reusable.version).card
            model = model.for_options(card.options)
            registry.declare_outcomes(connection, model)
        load_libraries = partial(self.workers.meanwhile, model.scorer_class)
        changes, parts = self._work_through(
            model, run_id, reusable, card.options, score_batch, load_libraries
        )
        monitor = Monitor(card.spreads)
        for part in parts:
            monitor.merge(part)
        with connection.begin():
            if self.settings.history_days is not None:
                history.prune(connection, model, self.settings.history_days)
                shadow_scores.prune(connection, model.outcome_names, self.settings.history_days)
            registry.drop_other_outcomes(connection, model)
            runs.record_drift(connection, run_id, monitor.drift())
            return self._finish(model, run_id, changes)

    def _work_through(
        self,
        step: Step,
        run_id: int,
        reusable: Reusable,
        options: TrainingOptions,
        do_batch: Callable[[Task, int], T],
        load_libraries: Callable[[], object] = lambda: None,
    ) -> tuple[Changes, list[T]]:
        """Find what changed, and have the workers do it. Gives what each batch gave."""
        doing = "Updating the patient record" if step is RECORD else f"Scoring {step.name}"
        self.progress(doing, 0)
        with self.connection.begin():
            any_reusable = fingerprints.any_reusable(self.connection, step, reusable)
        survey = self._survey(step, reusable, load_libraries)
        accept_loss = self.options.accept_loss
        numbers = store_plan(self.connection, self.settings, step, run_id, survey, accept_loss)
        task = Task(
            settings=self.settings,
            model=step.model.name if isinstance(step, Shadow) else step.name,
            in_shadow=isinstance(step, Shadow),
            version=reusable.version,
            options=options,
            run_id=run_id,
            reusable=reusable if any_reusable else None,
            as_of=self.as_of,
            high_point=survey.high_point,
            drug_map=self._drug_map if definitions.reads_conditions(step) else pl.DataFrame(),
        )
        parts = []
        with closing(self.workers.each(partial(do_batch, task), numbers)) as finished:
            for part in finished:
                parts.append(part)
                self.progress(doing, len(parts) / len(numbers))
        if not any_reusable and not step.scores_records:
            self.passes.scored_afresh = step
        return survey.changes, parts

    def _survey(
        self, step: Step, reusable: Reusable, load_libraries: Callable[[], object]
    ) -> Survey:
        accept_loss = self.options.accept_loss
        if not self.roster_is_fresh:
            refresh_roster(self.relations, self.as_of, accept_loss)
            self.roster_is_fresh = True
        # No other step reads the notes, so their listing is not kept.
        passes = Passes() if step.scores_records else self.passes
        with snapshot(self.relations, step.sources, self.as_of) as sources:
            # Finding the changes is Postgres's work, and the workers can only wait for it.
            sources.share_scans(self.workers.count())
            return survey_sources(sources, step, reusable, accept_loss, load_libraries, passes)

    def _finish(self, step: Step, run_id: int, changes: Changes) -> runs.Run:
        """In the caller's transaction."""
        connection = self.connection
        if changes.rescored + changes.unchanged > _ANALYZE_ABOVE_GROWTH * changes.stored:
            writing.analyze_results(connection, step)
        runs.add_counts(connection, run_id, {}, last_day=None, unchanged=changes.unchanged)
        return runs.finish(connection, run_id, "succeeded")


@contextmanager
def _recording_failure(connection: Connection, run_id: int) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        # If the database is gone too, the next run marks this one as interrupted.
        with suppress(NightroundsError), safe_errors(), connection.begin():
            if isinstance(error, Exception):
                runs.finish(connection, run_id, "failed", describe(error))
            else:
                runs.finish(connection, run_id, "interrupted")
        raise
