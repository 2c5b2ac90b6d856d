"""Finding the subjects that changed, by fingerprint.

A fingerprint is the sum of the hashes of a subject's records, since XOR would cancel twins. A
subject has changed if its fingerprint is not the one that was stored with its results.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, func, select

from scoring.contract.inputs import Input
from scoring.contract.model import Step
from scoring.contract.sources import Source
from scoring.db.bulk import read_frame
from scoring.db.connection import safe_errors
from scoring.db.results import fingerprints
from scoring.db.results.fingerprints import Reusable
from scoring.db.sources import roster
from scoring.db.sources.hashing import record_hash
from scoring.db.sources.snapshot import Snapshot
from scoring.db.sources.texts import sendable

# The columns of a listing besides `subject_id`, each with its value where Postgres sends none.
_UNLESS_SENT = {
    "patient_id": pl.col("subject_id"),
    "records": pl.lit(1, pl.Int64),
    "bytes": pl.lit(0, pl.Int64),
    "fingerprint": pl.lit(0, pl.Int64),
}


@dataclass(frozen=True)
class Changes:
    # `subject_id`, `patient_id`, `records` and `bytes` of those to score again or to withdraw.
    subjects: pl.DataFrame
    # How many subjects are to be scored, and how many keep their results.
    rescored: int
    unchanged: int
    # How many had results before.
    stored: int
    # Records that belong to no subject.
    orphans: int

    @property
    def withdrawn(self) -> int:
        return self.subjects.height - self.rescored


def find_changes(
    sources: Snapshot,
    model: Step,
    reusable: Reusable,
    listed: Mapping[Source, pl.DataFrame],
    borrowed: pl.DataFrame | None,
) -> Changes:
    """`listed` has the `listing` of each input.

    `borrowed` has another step's stored fingerprints, which stand for the listings with no hashes.
    """
    subjects = (
        listed[model.subjects]
        .lazy()
        .drop_nulls(["subject_id", "patient_id"])
        .group_by("subject_id")
        .agg(pl.col("patient_id").min())
    )
    shares = pl.concat(
        rows.lazy()
        .drop("patient_id")
        .with_columns(own=pl.col("records") * (source in model.learns_from))
        for source, rows in listed.items()
    )
    totals = shares.group_by("subject_id").sum().collect()
    present = subjects.join(totals.lazy(), on="subject_id").collect()

    if borrowed is not None:
        share = borrowed.select("subject_id", share="stored_fingerprint")
        present = present.join(share, on="subject_id", how="left")
        present = present.with_columns(pl.col("fingerprint") + pl.col("share"))

    stored = fingerprints.read_all(sources.connection, model, reusable)
    # A subject that is new, gone or not reusable lacks one of the two.
    differs = (pl.col("fingerprint") != pl.col("stored_fingerprint")).fill_null(True)
    changed = present.join(stored, on="subject_id", how="full", coalesce=True).filter(differs)
    rescored = changed["patient_id"].count()
    return Changes(
        subjects=changed.select(
            "subject_id",
            pl.col("records", "bytes").fill_null(0),
            patient_id=pl.coalesce("patient_id", "stored_patient", "subject_id"),
        ),
        rescored=rescored,
        unchanged=present.height - rescored,
        stored=stored.height,
        orphans=int(totals["own"].sum()) - int(present["own"].sum()),
    )


def listing(sources: Snapshot, model: Step, read: Input, hashed: bool) -> pl.DataFrame:
    """One source's share of each subject, with as little as will do sent for each.

    Without `hashed`, no record is hashed. That is for a night when no result is reusable.
    """
    source = read.source
    relation = sources.relations[source]
    connection = sources.connection_to(source)
    rows = relation.rows
    key = relation.exact(model.subject_key)
    row_hash = record_hash(relation, read, sources.as_of, model.subject_key)
    sent: dict[str, ColumnElement[Any]] = {
        "subject_id": sendable(connection, source[model.subject_key], key)
    }
    chosen = select()
    if source == model.subjects:
        # Each row is a subject.
        chosen = chosen.where(relation.is_due(sources.as_of))
        if prose := [name for name in read.columns if source[name].kind == "prose"]:
            sent["bytes"] = func.octet_length(rows.c[prose[0]])
        if hashed:
            sent["fingerprint"] = row_hash
        if model.scores_records:
            sent["patient_id"] = sendable(connection, source["patient_id"], rows.c.patient_id)
    else:
        chosen = chosen.where(relation.is_read(read, sources.as_of)).group_by(key)
        sent["records"] = func.count()
        if hashed:
            sent["fingerprint"] = func.sum(row_hash)

    chosen = chosen.add_columns(*sent.values()).select_from(rows)
    schema = pl.Schema({name: pl.String if name.endswith("_id") else pl.Int64 for name in sent})
    with safe_errors(source.name):
        listed = read_frame(connection, chosen, schema)
    if "patient_id" in sent:
        # A record whose patient is unknown gets no `patient_id`.
        is_known = pl.col("patient_id").is_in(roster.shown(sources.connection).implode())
        listed = listed.with_columns(pl.when(is_known).then("patient_id"))
    unsent = {name: value for name, value in _UNLESS_SENT.items() if name not in sent}
    return listed.with_columns(**unsent).select("subject_id", *_UNLESS_SENT)
