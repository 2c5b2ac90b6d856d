"""Finding the subjects that changed, by fingerprint."""

from dataclasses import dataclass

import polars as pl
from psycopg import sql

from scoring.contract.model import Input, Model
from scoring.contract.sources import PATIENTS
from scoring.db.bulk import read_frame
from scoring.db.connection import safe_errors
from scoring.db.sources.snapshot import Snapshot, needed
from scoring.db.sources.texts import sendable

_ID, _WHOLE = pl.String(), pl.Int64()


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


def find_changes(
    sources: Snapshot, model: Model, version: str, since_run: int, hashed: bool
) -> Changes:
    """Results from before `since_run` do not stand. Without `hashed`, none do."""
    listed = {read.source: _listed(sources, model, read, hashed) for read in model.inputs}
    subjects = listed[model.subjects].drop_nulls(["subject_id", "patient_id"])
    # A fingerprint is the sum of its records' hashes, since XOR would cancel twins.
    sums = (
        pl.concat(rows.drop("patient_id") for rows in listed.values()).group_by("subject_id").sum()
    )
    present = (
        subjects.group_by("subject_id").agg(pl.col("patient_id").min()).join(sums, "subject_id")
    )
    orphans = listed[model.learns_from].join(present, on="subject_id", how="anti")["records"].sum()

    owner = "NULL" if model.subjects == PATIENTS else "patient_id"
    select = sql.SQL(
        f"SELECT subject_id, {owner}, CASE WHEN model_version = {{}} AND run_id >= {{}} "
        "THEN fingerprint END FROM nightrounds.fingerprints WHERE model = {}"
    ).format(version, since_run, model.name)
    columns = pl.Schema({"subject_id": _ID, "earlier_patient": _ID, "standing": _WHOLE})
    stored = read_frame(sources.connection, select, columns)
    changes = (
        present.join(stored, "subject_id", "full", coalesce=True)
        .filter((pl.col("fingerprint") != pl.col("standing")).fill_null(True))
        .select(
            "subject_id",
            pl.col("records", "bytes").fill_null(0),
            patient_id=pl.coalesce("patient_id", "earlier_patient", "subject_id"),
            present=pl.col("patient_id").is_not_null(),
        )
    )
    rescored = int(changes["present"].sum())
    return Changes(changes, rescored, present.height - rescored, stored.height, int(orphans))


def _listed(sources: Snapshot, model: Model, read: Input, hashed: bool) -> pl.DataFrame:
    """One source's records, with as little as will do sent for each subject."""
    source, key = read.source, sql.Identifier("t", model.subject_key)
    connection = sources.connection
    found = {"subject_id": sendable(connection, source[model.subject_key], key)}
    if source == model.subjects:
        rows = sources.rows(source)
        if source != PATIENTS:
            rows = sources.rows(source, " LEFT JOIN nightrounds.patients p USING (patient_id)")
            known = sql.SQL("p.patient_id")
            found["patient_id"] = sendable(connection, source["patient_id"], known)
        if long := [sql.Identifier(n) for n in read.columns if source[n].kind == "prose"]:
            found["bytes"] = sql.SQL("octet_length({})").format(*long)
        if hashed:
            found["fingerprint"] = sources.hash(read)
    else:
        found["records"] = sql.SQL("count(*)")
        if hashed:
            found["fingerprint"] = sql.SQL("sum({})").format(sources.hash(read))
        rows = sources.rows(source) + needed(read) + sql.SQL(" GROUP BY {}").format(key)

    select = sql.SQL("SELECT {} {}").format(sql.SQL(", ").join(found.values()), rows)
    kinds = pl.Schema({name: _ID if name.endswith("_id") else _WHOLE for name in found})
    unsent = {
        "patient_id": pl.col("subject_id"),
        "records": pl.lit(1, _WHOLE),
        "bytes": pl.lit(0, _WHOLE),
        "fingerprint": pl.lit(0, _WHOLE),
    }
    with safe_errors(source.name):
        listed = read_frame(connection, select, kinds)
    return listed.select(
        "subject_id",
        *(name if name in found else value.alias(name) for name, value in unsent.items()),
    )
