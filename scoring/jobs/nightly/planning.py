"""Splitting a night's changed subjects into batches that fit in memory."""

import polars as pl

from scoring.jobs.nightly.workers import THREADS

# Such a record needs as much memory as this much of a note's text.
_BYTES_PER_RECORD = 8
# A subject costs memory and result rows even when it has no records.
_BYTES_PER_SUBJECT = 200
# Less than this is not worth a thread of its own.
_SMALLEST_SHARE_BYTES = 1_500_000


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
