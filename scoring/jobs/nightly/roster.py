"""Bringing the patients that the views show up to date, unless that looks like a fault."""

from dataclasses import replace
from datetime import date

import polars as pl

from scoring.contract.model import Input
from scoring.contract.sources import PATIENTS
from scoring.db.sources import high_points, roster
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.db.sources.usable import count_usable
from scoring.jobs.nightly.shrinkage import guard, highest
from scoring.models import MODELS

_READER = "roster"


def refresh_roster(relations: Relations, as_of: date, accept_loss: bool) -> None:
    connection, ours = relations.connection, relations.of(PATIENTS).ours
    with connection.begin():
        if ours and not roster.size(connection):
            return
    # With no limit on dates, so that the views learn of a death on its day.
    with snapshot(relations, (), date.max) as sources:
        parts = list(sources.parts(Input(PATIENTS, PATIENTS.names)))
        usable = count_usable(replace(sources, as_of=as_of), _read_by_models())
    patients = pl.concat(part.records for part in parts).unique()
    alone = pl.col("patient_id").is_unique()
    counts = {
        "patients": patients["patient_id"].n_unique(),
        "patients with a key of their own": patients.select(alone.sum()).item(),
        **usable,
    }
    # A patient on two different rows is listed by id alone, and the run says why.
    patients = patients.select("patient_id", pl.when(alone).then(pl.exclude("patient_id"))).unique()
    with connection.begin():
        afresh = accept_loss or not roster.any_is_scored(connection)
        if not afresh:
            guard(highest(high_points.recent(connection, _READER)), counts)
            shown = roster.shown(connection)
            staying = int(shown.is_in(patients["patient_id"].implode()).sum())
            guard({"patient ids": len(shown)}, {"patient ids": staying})
        high_points.remember(connection, _READER, counts, afresh)
        roster.refresh(connection, None if ours else patients)


def _read_by_models() -> Input:
    inputs = [read for model in MODELS.values() for read in model.inputs]
    names = [name for read in inputs if read.source == PATIENTS for name in read.columns]
    return Input(PATIENTS, tuple(dict.fromkeys(names)))
