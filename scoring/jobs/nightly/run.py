"""The nightly job: find the subjects that changed, and score them a bounded batch at a time.

For each model, `survey` finds the changes and `planning` splits them into batches. The `workers`
then give each to `batch`, which reads its records, scores them and stores the results.
"""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import date, datetime
from functools import partial

from pydantic import SecretStr
from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.db import registry
from scoring.db.connection import database_url, safe_errors
from scoring.db.results import fingerprints, history, runs, work, writing
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources import high_points, sources_in_use
from scoring.db.sources.changes import Changes
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.errors import NightroundsError, NotReady, describe
from scoring.evaluation.drift import Monitor
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.nightly.batch import Task, score_batch
from scoring.jobs.nightly.planning import split_into_batches
from scoring.jobs.nightly.roster import refresh_roster
from scoring.jobs.nightly.survey import Survey, survey_sources
from scoring.jobs.nightly.workers import Workers
from scoring.jobs.scheduling.cron import next_due
from scoring.settings import Settings

# When a model has this many times the subjects that it had, the planner must be told.
_ANALYZE_ABOVE_GROWTH = 2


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
    # Workers get the URL itself, so that none of them starts the embedded server.
    settings = settings.model_copy(update={"database_url": SecretStr(database_url(settings))})
    relations = Relations(connection, settings)
    with Workers(options.workers, options.dask) as workers:
        night = _Night(relations, options, workers, progress)
        summary = for_each_model(names, night.run_model, lenient=bool(options.unless_since))
    _tally_month(connection, summary, night.as_of)
    return summary


def _tally_month(connection: Connection, summary: Summary[runs.Run], day: date) -> None:
    if not summary.done:
        return
    try:
        with safe_errors(), connection.begin():
            outcomes = registry.declared_outcomes(connection, *(run.model for run in summary.done))
            history.tally_month(connection, outcomes, day)
    except NightroundsError as error:
        summary.fail("risk_monthly", error)


class _Night:
    """What the models' runs of one night share."""

    def __init__(
        self, relations: Relations, options: RunOptions, workers: Workers, progress: Progress
    ) -> None:
        self.relations = relations
        self.connection = relations.connection
        self.settings = relations.settings
        self.options = options
        self.workers = workers
        self.progress = progress
        self.as_of = options.as_of or self.settings.today()
        self.roster_is_fresh = False

    def run_model(self, model: Model) -> runs.Run:
        with runs.job_lock(self.connection, model.name):
            run_id, reusable = self._start(model)
            with self._recording_failure(run_id), safe_errors():
                return self._score(model, run_id, reusable)

    def _start(self, model: Model) -> tuple[int, Reusable]:
        connection = self.connection
        since = self.options.unless_since
        with connection.begin():
            if since and runs.succeeded_since(connection, model.name, since):
                raise NotReady("It has run already.")
            version = registry.require_active(connection, model)
            writing.require_own_outcomes(connection, model)
            due = next_due(self.settings, model)
            run_id, since_run = runs.start(
                connection, model.name, version, self.as_of, self.options.full, due
            )
        return run_id, Reusable(version, since_run)

    @contextmanager
    def _recording_failure(self, run_id: int) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            # If the database is gone too, the next run marks this one as interrupted.
            with suppress(NightroundsError), safe_errors(), self.connection.begin():
                if isinstance(error, Exception):
                    runs.finish(self.connection, run_id, "failed", describe(error))
                else:
                    runs.finish(self.connection, run_id, "interrupted")
            raise

    def _score(self, model: Model, run_id: int, reusable: Reusable) -> runs.Run:
        step = f"Scoring {model.name}"
        self.progress(step, 0)
        with self.connection.begin():
            card = registry.load(self.connection, model, reusable.version).card
            model = model.for_options(card.options)
            registry.declare_outcomes(self.connection, model)
            any_reusable = fingerprints.any_reusable(self.connection, model, reusable)
        survey = self._survey(model, reusable, any_reusable)
        batch_numbers = self._plan(model, run_id, survey)

        task = Task(
            settings=self.settings,
            model=model.name,
            version=reusable.version,
            options=card.options,
            run_id=run_id,
            reusable=reusable if any_reusable else None,
            as_of=self.as_of,
            high_point=survey.high_point,
        )
        monitor = Monitor(card.spreads)
        with closing(self.workers.each(partial(score_batch, task), batch_numbers)) as parts:
            for done, part in enumerate(parts, start=1):
                monitor.merge(part)
                self.progress(step, done / len(batch_numbers))
        return self._finish(model, run_id, survey.changes, monitor)

    def _survey(self, model: Model, reusable: Reusable, any_reusable: bool) -> Survey:
        accept_loss = self.options.accept_loss
        if not self.roster_is_fresh:
            refresh_roster(self.relations, self.as_of, accept_loss)
            self.roster_is_fresh = True
        load_libraries = partial(self.workers.meanwhile, model.scorer_class)
        with snapshot(self.relations, model.sources, self.as_of) as sources:
            return survey_sources(
                sources, model, reusable, any_reusable, accept_loss, load_libraries
            )

    def _plan(self, model: Model, run_id: int, survey: Survey) -> list[int]:
        """Store the batches and what the survey found. Gives the batches' numbers."""
        connection = self.connection
        changes = survey.changes
        batches = split_into_batches(changes.subjects, int(self.settings.batch_megabytes * 1e6))
        source_rows = {name: size.rows for name, size in survey.sizes.items()}
        remarks = {
            f"{name} that wait for their date to come": size.waiting
            for name, size in survey.sizes.items()
            if size.waiting
        }
        with connection.begin():
            work.plan(connection, run_id, batches)
            if changes.rescored or changes.unchanged:
                sources_in_use.require_same(connection, self.settings)
                sources_in_use.store(connection, self.settings)
            high_points.remember(connection, model.name, survey.counts, self.options.accept_loss)
            runs.record(
                connection,
                run_id,
                source_rows=source_rows,
                orphans=changes.orphans,
                remarks=remarks,
            )
        return batches["batch"].to_list()

    def _finish(self, model: Model, run_id: int, changes: Changes, monitor: Monitor) -> runs.Run:
        connection = self.connection
        with connection.begin():
            if changes.rescored + changes.unchanged > _ANALYZE_ABOVE_GROWTH * changes.stored:
                writing.analyze_results(connection, model)
            if self.settings.history_days is not None:
                history.prune(connection, model, self.settings.history_days)
            registry.drop_other_outcomes(connection, model)
            runs.record_drift(connection, run_id, monitor.drift())
            runs.add_counts(connection, run_id, {}, last_day=None, unchanged=changes.unchanged)
            return runs.finish(connection, run_id, "succeeded")
