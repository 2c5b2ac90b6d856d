"""Bringing the patients that the views show up to date, unless that looks like a fault."""

from dataclasses import replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from scoring.contract.inputs import Input
from scoring.contract.sources import PATIENTS
from scoring.db.sources import high_points, roster
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.db.sources.usable import count_usable
from scoring.jobs.nightly.shrinkage import guard, highest
from scoring.models import MODELS

# The name that the roster's counts are kept under, beside the models'.
_READER = "roster"


def refresh_roster(relations: Relations, as_of: date, accept_loss: bool) -> None:
    connection = relations.connection
    in_our_table = relations.of(PATIENTS).ours
    with connection.begin():
        if in_our_table and not roster.size(connection):
            return
    patients, counts = _read_patients(relations, as_of)
    with connection.begin():
        afresh = accept_loss or not roster.any_is_scored(connection)
        if not afresh:
            _guard_against_loss(connection, patients, counts)
        high_points.remember(connection, _READER, counts, afresh)
        if in_our_table:
            roster.clear(connection)
        else:
            roster.refresh(connection, patients)


def _read_patients(relations: Relations, as_of: date) -> tuple[pl.DataFrame, dict[str, int]]:
    """One row for each patient, and the counts that are guarded."""
    # With no limit on dates, so that the views learn of a death on its day.
    with snapshot(relations, (), date.max) as sources:
        parts = list(sources.parts(Input(PATIENTS, PATIENTS.names)))
        usable = count_usable(replace(sources, as_of=as_of), _read_by_models())
    rows = pl.concat(part.records for part in parts).unique()
    on_one_row = pl.col("patient_id").is_unique()
    counts = {
        "patients": rows["patient_id"].n_unique(),
        "patients with a key of their own": rows.select(on_one_row.sum()).item(),
        **usable,
    }
    # A patient on two different rows is listed by id alone, and the run says why.
    patients = rows.select("patient_id", pl.when(on_one_row).then(pl.exclude("patient_id")))
    return patients.unique(), counts


def _guard_against_loss(
    connection: Connection, patients: pl.DataFrame, counts: dict[str, int]
) -> None:
    guard(highest(high_points.recent(connection, _READER)), counts)
    # As many patients under other ids are a loss too.
    shown = roster.shown(connection)
    staying = int(shown.is_in(patients["patient_id"].implode()).sum())
    guard({"patient ids": len(shown)}, {"patient ids": staying})


def _read_by_models() -> Input:
    names: list[str] = []
    for model in MODELS.values():
        for read in model.inputs:
            if read.source == PATIENTS:
                names += read.columns
    return Input(PATIENTS, tuple(dict.fromkeys(names)))
