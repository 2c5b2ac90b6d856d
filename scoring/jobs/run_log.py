"""What a run has to tell: its notices in words, and its events for the log."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import asdict
from logging import ERROR, WARNING
from typing import TYPE_CHECKING, Any

from scoring.logs import log

if TYPE_CHECKING:
    from scoring.db.results.runs import Run
    from scoring.jobs.each import Summary

_SHIFTS_NAMED = 3


def notices_of(run: Run) -> Iterator[str]:
    for remark, count in run.remarks.items():
        yield f"{remark}: {count:,}."
    if run.shifts:
        listed = "; ".join(shift.describe() for shift in run.shifts[:_SHIFTS_NAMED])
        yield (
            "these patients are unlike the training data, so their scores are less sure. "
            f"The largest differences: {listed}."
        )
    if run.orphans:
        yield f"records set aside because their patient is not in patients: {run.orphans:,}."


def fields_of(run: Run) -> dict[str, Any]:
    """For JSON, with the duration in seconds."""
    return asdict(run) | {"duration": round(run.duration.total_seconds(), 2)}


def log_runs(summary: Summary[Run]) -> None:
    for run in summary.done:
        for notice in notices_of(run):
            log("notice", WARNING, model=run.model, run_id=run.run_id, message=notice)
        counts = fields_of(run)
        # The notices have told these.
        del counts["remarks"], counts["shifts"]
        log("finished", job="run", **counts)
    if record := summary.record:
        log("recorded", job="run", updated=record.scored, unchanged=record.unchanged)
    if shadows := summary.shadows:
        for run in shadows.done:
            log("shadowed", job="run", version=run.model_version, scored=run.scored)
        for version, reason in shadows.failed.items():
            log("shadow failed", WARNING, job="run", version=version, message=reason)
    for model, reason in summary.skipped.items():
        log("skipped", job="run", model=model, message=reason)
    for model, reason in summary.failed.items():
        log("failed", ERROR, job="run", model=model, message=reason)
