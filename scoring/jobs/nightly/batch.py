"""One batch of a run: read, score and store. Any thread, process or cluster worker can do it."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import date
from threading import Lock
from uuid import UUID, uuid4

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import Results
from scoring.contract.model import Model, Scorer, Step
from scoring.contract.shadow import Shadow
from scoring.contract.version import Card, TrainingOptions
from scoring.db import registry
from scoring.db.connection import connect
from scoring.db.results import fingerprints, runs, shadow_scores, work, writing
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import Batch, snapshot
from scoring.errors import NightroundsError
from scoring.evaluation.drift import Monitor
from scoring.jobs.nightly.accounting import account_for_all, every_outcome
from scoring.jobs.nightly.shrinkage import count_inputs, guard
from scoring.jobs.scorers import open_scorer
from scoring.models import MODELS
from scoring.settings import Settings

# With a smaller share than this of the records that the run listed, a reload may have begun.
_INTACT_SHARE = 0.99


@dataclass(frozen=True)
class Task:
    """What a worker must know of a run. It holds no patient data."""

    settings: Settings
    model: str
    # Whether the version is on a silent trial.
    in_shadow: bool
    version: str
    # The version's, which name any outcomes of the site's own.
    options: TrainingOptions
    run_id: int
    # None if no earlier result can be reused.
    reusable: Reusable | None
    as_of: date
    # The most that has been usable in the sources of late.
    high_point: dict[str, int]
    # The site's own classes for its drug codes.
    drug_map: pl.DataFrame
    # Tells this run from any other that a worker has seen, in any database.
    token: UUID = field(default_factory=uuid4)


def score_batch(task: Task, number: int) -> Monitor:
    """Gives the batch's part of the run's drift, which is empty if it was done already."""
    with connect(task.settings) as connection:
        return _score(connection, task, number)


def _score(connection: Connection, task: Task, number: int) -> Monitor:
    model = MODELS[task.model].for_options(task.options)
    read = read_batch(connection, task, model, number)
    if read is None:
        return Monitor({})
    subjects, batch = read
    with connection.begin():
        watched = _with_new_own_records(connection, task, subjects, batch)

    results = Results()
    failed: list[str] = []
    monitor = Monitor({})
    if batch.fingerprints.height:
        scorer, card = open_version(connection, task)
        results, failed = account_for_all(model, scorer, card, batch)
        monitor = Monitor(card.spreads)
        monitor.add(results, watched)
    check_results(model, batch.fingerprints["subject_id"], results)

    with connection.begin():
        if not work.tick_off(connection, task.run_id, number):
            return Monitor({})
        _store(connection, task, subjects, batch, results, failed)
    return monitor


def read_batch(
    connection: Connection, task: Task, step: Step, number: int
) -> tuple[list[str], Batch] | None:
    """The batch's subjects and their records, or None if it was done already."""
    with connection.begin():
        planned = work.subjects_of(connection, task.run_id, number)
    if planned is None:
        return None
    subjects, listed_size = planned
    with snapshot(Relations(connection, task.settings), step.sources, task.as_of) as sources:
        batch = sources.batch(step, subjects)
        if batch.size < _INTACT_SHARE * listed_size:
            counts = count_inputs(sources, step, compare_keys=False, counted_before=task.high_point)
            guard(task.high_point, counts)
    return subjects, batch


def _with_new_own_records(
    connection: Connection, task: Task, subjects: list[str], batch: Batch
) -> pl.DataFrame:
    """The subjects that are watched for drift.

    Someone rescored for a claim has the same exams as before, and would dilute a drift in exams.
    """
    if task.reusable is None:
        return batch.fingerprints
    earlier = fingerprints.read_own(connection, MODELS[task.model], subjects, task.reusable)
    return batch.fingerprints.join(earlier, on=["subject_id", "own"], how="anti")


def _store(
    connection: Connection,
    task: Task,
    subjects: list[str],
    batch: Batch,
    results: Results,
    failed: list[str],
) -> None:
    model = MODELS[task.model]
    # With no fingerprint, a subject that failed is tried again by the next run.
    unless_failed = pl.when(~pl.col("subject_id").is_in(failed)).then("fingerprint")
    patients = results.scores.select("subject_id", "patient_id").unique("subject_id")
    present = batch.fingerprints.with_columns(unless_failed).join(patients, on="subject_id")
    if task.in_shadow:
        shadow = Shadow(model, task.version)
        shadow_scores.replace(connection, shadow, subjects, results, present, task.run_id)
    else:
        writing.replace(connection, model, subjects, results, present, task.version, task.run_id)

    scored = results.scores.drop_nulls("probability")["subject_id"].n_unique()
    runs.add_counts(
        connection,
        task.run_id,
        remarks=batch.counts + Counter(results.counts),
        last_day=model.record_days(batch.records).select(pl.col("day").max()).item(),
        scored=scored,
        not_scored=present.height - scored,
        withdrawn=len(subjects) - present.height,
    )


_opening = Lock()
_opened: dict[UUID, tuple[Scorer, Card]] = {}


def open_version(connection: Connection, task: Task) -> tuple[Scorer, Card]:
    """Once for each run in a process. A night with no change never gets here, nor imports torch."""
    with _opening:
        if task.token not in _opened:
            model = MODELS[task.model]
            with connection.begin():
                artifact = registry.load(connection, model, task.version)
            _opened.clear()
            scorer = open_scorer(model, artifact, task.settings, task.drug_map)
            _opened[task.token] = (scorer, artifact.card)
        return _opened[task.token]


def check_results(model: Model, subjects: pl.Series, results: Results) -> None:
    """A fingerprint stored without its results would hide a missing score for ever."""
    keys = ["subject_id", "outcome"]
    due = every_outcome(model, subjects.to_frame())
    if not results.scores.select(keys).sort(keys).equals(due.sort(keys)):
        raise NightroundsError(
            f"The {model.name} model did not give one result for each subject and outcome, "
            "so the batch was not stored. Please report this."
        )
