"""A run's plan: its changed subjects, in batches that fit in memory."""

import polars as pl
from sqlalchemy import Connection

from scoring.contract.model import Model, Step
from scoring.db.results import runs, work
from scoring.db.sources import high_points, sources_in_use
from scoring.jobs.nightly.survey import Survey
from scoring.jobs.nightly.workers import THREADS
from scoring.settings import Settings

# Such a record needs as much memory as this much of a note's text.
_BYTES_PER_RECORD = 5
# A subject costs memory and result rows even when it has no records.
_BYTES_PER_SUBJECT = 200
# Less than this is not worth a thread of its own.
_SMALLEST_SHARE_BYTES = 1_500_000


def store_plan(
    connection: Connection,
    settings: Settings,
    step: Step,
    run_id: int,
    survey: Survey,
    accept_loss: bool,
) -> list[int]:
    """Store the batches and what the survey found. Gives the batches' numbers."""
    changes = survey.changes
    batches = split_into_batches(changes.subjects, int(settings.batch_megabytes * 1e6))
    with connection.begin():
        work.plan(connection, run_id, batches)
        if changes.rescored or changes.unchanged:
            sources_in_use.require_same(connection, settings)
            sources_in_use.store(connection, settings)
        high_points.remember(connection, step.name, survey.counts, accept_loss)
        runs.record(
            connection,
            run_id,
            source_rows={name: size.rows for name, size in survey.sizes.items()},
            orphans=changes.orphans,
            remarks=_waiting(settings, step, survey),
        )
    return batches["batch"].to_list()


def _waiting(settings: Settings, step: Step, survey: Survey) -> dict[str, int]:
    """What this run leaves for a later one, as remarks."""
    remarks = {
        f"{name} that wait for their date to come": size.waiting
        for name, size in survey.sizes.items()
        if size.waiting
    }
    if survey.days_behind:
        remarks["days since the standby with the sources last had a change"] = survey.days_behind
    if isinstance(step, Model) and step.takes_site_outcomes:
        waiting = settings.outcomes.keys() - step.outcome_names
        if waiting:
            remedy = f"`train {step.name} --activate`"
            remarks[f"outcomes in the settings that wait for {remedy}"] = len(waiting)
    return remarks


def split_into_batches(changes: pl.DataFrame, limit: int) -> pl.DataFrame:
    """Each batch holds one patient of any size, and at most `limit` more bytes of records.

    A patient's subjects share a batch, so that a reader never sees some rescored and some not.

    >>> notes = pl.DataFrame({"subject_id": list("abc"), "patient_id": list("pqq"), "records": 1})
    >>> split_into_batches(notes.with_columns(bytes=192), limit=1000)["subjects"].to_list()
    [['a'], ['b', 'c']]
    """
    size = pl.col("bytes") + _BYTES_PER_RECORD * pl.col("records") + _BYTES_PER_SUBJECT
    # A small night is still shared out among the threads.
    share = changes.select(size.sum()).item() // THREADS + 1
    limit = min(limit, max(share, _SMALLEST_SHARE_BYTES))
    own_batch = size.cum_sum() // max(limit, 1)
    # Each subject joins the batch of its patient's last one.
    patients_batch = pl.when(pl.col("patient_id").is_last_distinct()).then(own_batch)
    return (
        changes.sort("patient_id", "subject_id")
        .with_columns(batch=patients_batch.backward_fill())
        .group_by("batch", maintain_order=True)
        .agg(pl.col("records").sum(), subjects="subject_id")
    )
