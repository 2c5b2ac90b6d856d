"""Scoring one batch of a run. Any thread, process or cluster worker can do it."""

from collections import Counter
from dataclasses import dataclass, field, replace
from datetime import date
from threading import Lock
from uuid import UUID, uuid4

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import SCORES, Records, Results
from scoring.contract.model import Model, Scorer
from scoring.contract.version import Card
from scoring.db import registry
from scoring.db.connection import connect
from scoring.db.results import runs, work, writing
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import Batch, snapshot
from scoring.errors import NightroundsError, describe
from scoring.evaluation.drift import Monitor
from scoring.evaluation.gate import withheld
from scoring.jobs.nightly.shrinkage import count_inputs, guard
from scoring.models import MODELS
from scoring.settings import Settings

# More failures than this in one batch are a fault of ours, and not of the records.
MAX_SET_ASIDE = 10
_RESULT = ("probability", "category", "category_label", "flags", "reasons")


@dataclass(frozen=True)
class Task:
    """What a worker must know of a run. It holds no patient data."""

    settings: Settings
    model: str
    version: str
    run_id: int
    # The first run whose results may stand, if any do.
    standing: int | None
    as_of: date
    # The most that has been usable in the sources of late.
    high_point: dict[str, int]
    token: UUID = field(default_factory=uuid4)


def score_batch(task: Task, number: int) -> Monitor:
    """Gives the batch's part of the run's drift, which is empty if it was done already."""
    try:
        with connect(task.settings) as connection:
            return _score(connection, task, number)
    except NightroundsError:
        raise
    except Exception as error:
        # A pool or a cluster would carry the error's own text, which may quote a record.
        raise NightroundsError(describe(error)) from None


def _score(connection: Connection, task: Task, number: int) -> Monitor:
    model = MODELS[task.model]
    with connection.begin():
        planned = work.subjects_of(connection, task.run_id, number)
    if planned is None:
        return Monitor({})
    subjects, listed_size = planned
    with snapshot(Relations(connection, task.settings), model.sources, task.as_of) as sources:
        batch = sources.batch(model, subjects)
        fresh = batch.fingerprints
        if task.standing is not None:
            # Someone rescored for a claim has the same exams as before, and would dilute a drift.
            earlier = writing.own_fingerprints(
                connection, model, subjects, task.version, task.standing
            )
            fresh = fresh.join(earlier, on=earlier.columns, how="anti")
        if batch.size < 0.95 * listed_size:
            guard(task.high_point, count_inputs(sources, model, keys=False))
    made, monitor, failed = Results(), Monitor({}), pl.Series(dtype=pl.String)
    if batch.fingerprints.height:
        scorer, card = open_version(connection, task)
        made, failed = _results(model, scorer, card, batch)
        monitor = Monitor(card.spreads)
        monitor.add(made, fresh)
    check_results(model, batch.fingerprints["subject_id"], made)
    fingerprints = batch.fingerprints.with_columns(
        # With none, a subject that failed is tried again by the next run.
        pl.when(~pl.col("subject_id").is_in(failed.implode())).then("fingerprint")
    ).join(made.scores["subject_id", "patient_id"].unique("subject_id"), on="subject_id")
    scored = made.scores.drop_nulls("probability")["subject_id"].n_unique()
    source = model.learns_from
    with connection.begin():
        if not work.tick_off(connection, task.run_id, number):
            return Monitor({})
        writing.replace(connection, model, subjects, made, fingerprints, task.version, task.run_id)
        runs.add_counts(
            connection,
            task.run_id,
            batch.counts + Counter(made.counts),
            batch.records[source.name].select(pl.max_horizontal(source.due).max()).item(),
            scored=scored,
            not_scored=fingerprints.height - scored,
            withdrawn=len(subjects) - fingerprints.height,
        )
    return monitor


_opening = Lock()
_opened: dict[UUID, tuple[Scorer, Card]] = {}


def open_version(connection: Connection, task: Task) -> tuple[Scorer, Card]:
    """Once for each run in a process. A night with no change never gets here, nor imports torch."""
    key = task.token
    with _opening:
        if key not in _opened:
            model = MODELS[task.model]
            with connection.begin():
                artifact = registry.load(connection, model, task.version)
            _opened.clear()
            _opened[key] = model.load(artifact, task.settings.device), artifact.card
        return _opened[key]


def _results(model: Model, scorer: Scorer, card: Card, batch: Batch) -> tuple[Results, pl.Series]:
    """A row for every subject and outcome, and the subjects on which the scorer failed."""
    key, failures = model.subject_key, dict[str, str]()
    usable = batch.records[model.subjects.name]
    parts = _isolating(scorer, key, batch.records, usable[key], failures) if usable.height else []
    if len(failures) == usable.height > 1:
        raise NightroundsError(next(iter(failures.values())))
    failed = usable.filter(pl.col(key).is_in(list(failures))).select(
        "patient_id", subject_id=key, why=pl.col(key).replace_strict(failures, default=None)
    )
    unread = batch.set_aside.join(usable, left_on="subject_id", right_on=key, how="anti")
    left_out = (
        pl.concat([failed, unread], how="diagonal_relaxed")
        .sort("patient_id", "why")
        .unique("subject_id", keep="first")
        .join(pl.DataFrame({"outcome": model.outcome_names}), how="cross")
        .select("subject_id", "patient_id", "outcome", reason="set aside: " + pl.col("why"))
    )
    made = Results.joined(parts)
    partial = pl.col("subject_id").is_in(batch.set_aside["subject_id"].implode())
    flagged = pl.concat_str(
        "flags", pl.lit("some records were set aside"), separator="; ", ignore_nulls=True
    )
    refusal = pl.col("outcome").replace_strict(withheld(card), default=None, return_dtype=pl.String)
    refused = refusal.is_not_null() & pl.col("probability").is_not_null()
    scores = (
        pl.concat([made.scores, left_out], how="diagonal")
        .with_columns(
            flags=pl.when(partial, pl.col("reason").is_null()).then(flagged).otherwise("flags")
        )
        .with_columns(
            pl.when(~refused).then(pl.col(*_RESULT)),
            reason=pl.when(refused).then("the model is " + refusal).otherwise("reason"),
        )
    )
    counts = {**made.counts, "subjects set aside, as scoring them failed": len(failures)}
    hidden = {detail.table for detail in model.details if detail.explains in withheld(card)}
    details = {table: rows for table, rows in made.details.items() if table not in hidden}
    return replace(made, scores=scores.cast(SCORES), details=details, counts=counts), failed[
        "subject_id"
    ]


def _isolating(
    scorer: Scorer, key: str, records: Records, subjects: pl.Series, failures: dict[str, str]
) -> list[Results]:
    """Score the subjects. Where that fails, halve them until those at fault stand alone."""
    try:
        made = scorer(records)
        if not made.scores["probability"].is_between(0, 1).all():
            raise NightroundsError("The model gave a number that is no probability.")
        return [made]
    except MemoryError:
        raise
    except Exception as error:
        if len(subjects) == 1:
            failures[subjects[0]] = describe(error)
            if len(failures) > MAX_SET_ASIDE:
                raise
            return []
    parts = []
    for half in (subjects[: len(subjects) // 2], subjects[len(subjects) // 2 :]):
        own = {
            name: rows.filter(pl.col(key).is_in(half.implode())) for name, rows in records.items()
        }
        parts += _isolating(scorer, key, own, half, failures)
    return parts


def check_results(model: Model, subjects: pl.Series, made: Results) -> None:
    """A fingerprint stored without its results would hide a missing score for ever."""
    keys = ["subject_id", "outcome"]
    due = subjects.to_frame().join(pl.DataFrame({"outcome": model.outcome_names}), how="cross")
    if not made.scores.select(keys).sort(keys).equals(due.sort(keys)):
        raise NightroundsError(
            f"The {model.name} model did not give one result for each subject and outcome, "
            "so the batch was not stored. Please report this."
        )
