"""The nightly job: find the subjects that changed, and score them a bounded batch at a time."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import Results
from scoring.contract.model import Model, Scorer
from scoring.contract.progress import Progress, silent
from scoring.contract.version import Artifact
from scoring.db import bulk, registry, results, runs, schema
from scoring.db.connection import safe_errors
from scoring.db.sources import count_orphans, snapshot
from scoring.db.units import require_units
from scoring.errors import NightroundsError, describe
from scoring.evaluation.drift import Monitor
from scoring.jobs.each import Summary, for_each_model
from scoring.settings import Settings

# A subject costs memory and result rows even when it has no records.
_BYTES_PER_SUBJECT = 200


def run(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    full: bool = False,
    progress: Progress = silent,
    as_of: date | None = None,
) -> Summary[runs.Run]:
    """Score with each model's active version. Records dated after `as_of`, or today, wait."""
    day = as_of or date.today()

    def run_model(model: Model) -> runs.Run:
        with runs.model_lock(connection, model.name):
            return _start(connection, model, day).complete(settings, full, progress)

    return for_each_model(names, run_model)


@dataclass
class _Run:
    connection: Connection
    model: Model
    version: str
    artifact: Artifact
    run_id: int
    as_of: date

    @cached_property
    def scorer(self) -> Scorer:
        """Loaded with the first batch, so that a night with no change never imports torch."""
        return self.model.load(self.artifact)

    @cached_property
    def monitor(self) -> Monitor:
        return Monitor(self.artifact.card.spreads)

    def complete(self, settings: Settings, full: bool, progress: Progress) -> runs.Run:
        try:
            with safe_errors():
                return self._score_changes(settings, full, progress)
        except BaseException as error:
            ending = (
                ("failed", describe(error)) if isinstance(error, Exception) else ("interrupted",)
            )
            # If the database is gone too, the next run marks this one as interrupted.
            with suppress(NightroundsError), safe_errors(), self.connection.begin():
                runs.finish(self.connection, self.run_id, *ending)
            raise

    def _score_changes(self, settings: Settings, full: bool, progress: Progress) -> runs.Run:
        connection, model, step = self.connection, self.model, f"Scoring {self.model.name}"
        progress(step, 0)
        with snapshot(connection, model, self.as_of) as sources:
            changes = sources.changes(self.version, full)
            if changes.height:
                require_units(sources)
            orphans = count_orphans(connection, model.learns_from)
        batches = split_into_batches(changes, int(settings.batch_megabytes * 1e6))
        rescored = 0
        for number, subjects in enumerate(batches, start=1):
            rescored += self._score_batch(subjects)
            progress(step, number / len(batches))
        with connection.begin():
            unchanged = results.count_subjects(connection, model) - rescored
            if rescored > unchanged:
                bulk.analyze(connection, schema.scores, schema.mentions, schema.fingerprints)
            runs.record_drift(connection, self.run_id, self.monitor.drift())
            runs.add_counts(connection, self.run_id, unchanged=unchanged, orphans=orphans)
            return runs.finish(connection, self.run_id, "succeeded")

    def _score_batch(self, subjects: list[str]) -> int:
        """Score those of the subjects that exist, withdraw the rest, and count the former."""
        connection, model = self.connection, self.model
        # Fingerprinted again with the read: the records may have changed since they were listed.
        with snapshot(connection, model, self.as_of) as sources:
            fingerprints = sources.fingerprints(subjects)
            records = sources.records(subjects)
        made = self.scorer(records) if fingerprints.height else Results()
        check_results(model, fingerprints["subject_id"], made)
        self.monitor.add(made)
        scored = made.scores.drop_nulls("probability")["subject_id"].n_unique()
        with connection.begin():
            results.withdraw(connection, model, subjects)
            results.write(connection, model, self.version, self.run_id, made, fingerprints)
            runs.add_remarks(connection, self.run_id, made.counts)
            runs.add_counts(
                connection,
                self.run_id,
                scored=scored,
                not_scored=fingerprints.height - scored,
                withdrawn=len(subjects) - fingerprints.height,
            )
        return fingerprints.height


def _start(connection: Connection, model: Model, as_of: date) -> _Run:
    with connection.begin():
        version = registry.require_active(connection, model)
        artifact = registry.load(connection, model, version)
        run_id = runs.start(connection, model.name, version, as_of)
    return _Run(connection, model, version, artifact, run_id, as_of)


def split_into_batches(changes: pl.DataFrame, limit: int) -> list[list[str]]:
    """Each batch holds one subject of any size, and at most `limit` more bytes of records."""
    batch = (pl.col("bytes") + _BYTES_PER_SUBJECT).cum_sum() // max(limit, 1)
    grouped = changes.group_by(batch, maintain_order=True).agg("subject_id")
    return grouped["subject_id"].to_list()


def check_results(model: Model, subjects: pl.Series, made: Results) -> None:
    """A fingerprint stored without its results would hide a missing score for ever."""
    keys = ["subject_id", "outcome"]
    due = subjects.to_frame().join(pl.DataFrame({"outcome": model.outcomes}), how="cross")
    if not made.scores.select(keys).sort(keys).equals(due.sort(keys)):
        raise NightroundsError(
            f"The {model.name} model did not give one result for each subject and outcome, "
            "so the batch was not stored. Please report this."
        )
