"""Finding stored versions, and opening them."""

import json
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import polars as pl
from sqlalchemy import Connection, Row, select

from scoring.contract.model import Model
from scoring.contract.version import Artifact
from scoring.db.bulk import read_frame
from scoring.db.registry.entries import Entry, Version, damaged, version_of
from scoring.db.schema import fitted_patients as fitted
from scoring.db.schema import model_versions as table
from scoring.db.schema import shadows
from scoring.errors import NightroundsError, NotReady


def versions(connection: Connection, models: Mapping[str, Model]) -> list[Version]:
    rows = connection.execute(select(table).order_by(table.c.model, table.c.trained_at))
    return [version_of(row, models.get(row.model)) for row in rows]


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(table.c.model_version)))


def find(connection: Connection, name: str) -> Entry:
    columns = (table.c[field.name] for field in fields(Entry))
    if row := connection.execute(select(*columns).where(table.c.model_version == name)).first():
        return Entry(*row)
    raise NightroundsError(f"There is no version {name}. `nightrounds models list` shows them all.")


def version(connection: Connection, model: Model, name: str) -> Version:
    return version_of(_row(connection, name), model)


def active_name(connection: Connection, model: Model) -> str | None:
    is_active = (table.c.model == model.name) & (table.c.status == "active")
    name: str | None = connection.scalar(select(table.c.model_version).where(is_active))
    return name


def active(connection: Connection, model: Model) -> Version | None:
    name = active_name(connection, model)
    return version(connection, model, name) if name else None


def shadows_of(connection: Connection, model: Model) -> list[Version]:
    """The versions that are on a silent trial."""
    on_trial = table.c.model_version.in_(select(shadows.c.model_version))
    chosen = select(table).where(on_trial, table.c.model == model.name).order_by(table.c.trained_at)
    return [version_of(row, model) for row in connection.execute(chosen)]


def require_active(connection: Connection, model: Model) -> str:
    if name := active_name(connection, model):
        return name
    raise NotReady(
        f"No active model. Run `nightrounds train {model.name} --activate`, "
        "or `nightrounds models activate VERSION`."
    )


def load(connection: Connection, model: Model, name: str) -> Artifact:
    """In the model's present format, whichever it was stored in."""
    row = _row(connection, name)
    card = version_of(row, model).card
    try:
        return model.upgrade(Artifact(card, json.loads(row.state), row.weights), row.format)
    except ValueError:
        raise NightroundsError(damaged(row).message) from None


def fitted_patients(connection: Connection, *names: str) -> pl.Series:
    """Empty if that is not known, as for a version from another database."""
    chosen = select(fitted.c.patient_id).where(fitted.c.model_version.in_(names))
    return read_frame(
        connection, chosen.distinct(), pl.Schema({"patient_id": pl.String})
    ).to_series()


def _row(connection: Connection, name: str) -> Row[Any]:
    return connection.execute(select(table).where(table.c.model_version == name)).one()
