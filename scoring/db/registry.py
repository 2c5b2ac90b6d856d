"""Model versions in the database. Each function runs in the caller's transaction."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl
from pydantic import ValidationError
from sqlalchemy import Connection, Row, func, select, update
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.model import Model
from scoring.contract.version import Artifact, Card
from scoring.db.bulk import read_frame, write_frame
from scoring.db.schema import activations, outcomes, shadows
from scoring.db.schema import fitted_patients as fitted
from scoring.db.schema import model_versions as table
from scoring.errors import NightroundsError, NotReady


@dataclass(frozen=True)
class Entry:
    """What is known of any version, even one that cannot be opened."""

    model_version: str
    model: str
    status: str
    synthetic: bool
    trained_at: datetime


class Fault(NamedTuple):
    """Why a version cannot be used."""

    # For a list of versions, such as "damaged".
    label: str
    # For an error: the cause, and what to do.
    message: str


@dataclass(frozen=True)
class Version(Entry):
    """A version with a fault can still be listed, retired and replaced."""

    card_or_fault: Card | Fault

    @property
    def card(self) -> Card:
        if isinstance(self.card_or_fault, Fault):
            raise NightroundsError(self.card_or_fault.message)
        return self.card_or_fault


def register(connection: Connection, model: Model, artifact: Artifact, synthetic: bool) -> Version:
    """Store a new candidate."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds registry"))))
    earlier = connection.execute(select(func.count()).where(table.c.model == model.name))
    # The name goes into every result row, so the mark of a synthetic model goes with it.
    mark = "-synthetic" if synthetic else ""
    name = f"{model.name}-{earlier.scalar_one() + 1}{mark}"
    card = artifact.card.model_dump(mode="json")
    state = json.dumps(artifact.state, allow_nan=False)
    connection.execute(
        insert(table).values(
            model_version=name,
            model=model.name,
            status="candidate",
            synthetic=synthetic,
            format=model.format,
            card=card,
            state=state,
            weights=artifact.weights,
            checksum=_checksum(card, state, artifact.weights),
        )
    )
    _store_fitted_patients(connection, name, artifact)
    declare_outcomes(connection, model)
    return version(connection, model, name)


def declare_outcomes(connection: Connection, model: Model) -> None:
    """So that a new outcome reaches the views without a migration."""
    rows = [(outcome, model.name, model.subjects.name) for outcome in model.outcome_names]
    connection.execute(insert(outcomes).values(rows).on_conflict_do_nothing())


def drop_other_outcomes(connection: Connection, model: Model) -> None:
    """Those that only earlier versions had, once no patient has a current score of them."""
    is_other = outcomes.c.outcome.not_in(model.outcome_names)
    connection.execute(outcomes.delete().where(outcomes.c.model == model.name, is_other))


def declared_outcomes(connection: Connection, *models: str) -> list[str]:
    """Every outcome of which these models may have current scores."""
    return list(connection.scalars(select(outcomes.c.outcome).where(outcomes.c.model.in_(models))))


def versions(connection: Connection, models: Mapping[str, Model]) -> list[Version]:
    rows = connection.execute(select(table).order_by(table.c.model, table.c.trained_at))
    return [_version(row, models.get(row.model)) for row in rows]


def names(connection: Connection) -> list[str]:
    return list(connection.scalars(select(table.c.model_version)))


def find(connection: Connection, name: str) -> Entry:
    columns = (table.c[field.name] for field in fields(Entry))
    if row := connection.execute(select(*columns).where(table.c.model_version == name)).first():
        return Entry(*row)
    raise NightroundsError(f"There is no version {name}. `nightrounds models list` shows them all.")


def version(connection: Connection, model: Model, name: str) -> Version:
    return _version(_row(connection, name), model)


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
    return [_version(row, model) for row in connection.execute(chosen)]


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
    card = _version(row, model).card
    try:
        return model.upgrade(Artifact(card, json.loads(row.state), row.weights), row.format)
    except ValueError:
        raise NightroundsError(_damaged(row).message) from None


def fitted_patients(connection: Connection, *names: str) -> pl.Series:
    """Empty if that is not known, as for a version from another database."""
    chosen = select(fitted.c.patient_id).where(fitted.c.model_version.in_(names))
    return read_frame(
        connection, chosen.distinct(), pl.Schema({"patient_id": pl.String})
    ).to_series()


def set_status(connection: Connection, name: str, status: str, user: str) -> None:
    """Make a version active or retired, and record who did."""
    since = {"activated_at": func.now()} if status == "active" else {}
    connection.execute(
        update(table).values(status=status, **since).where(table.c.model_version == name)
    )
    record_event(connection, name, "activated" if status == "active" else status, user)


def record_event(connection: Connection, name: str, action: str, user: str) -> None:
    by_whom = func.concat(f"{user} as ", func.session_user())
    connection.execute(
        insert(activations).values(model_version=name, action=action, by_whom=by_whom)
    )


def log(connection: Connection) -> list[tuple[datetime, str, str, str]]:
    columns = activations.c["at", "model_version", "action", "by_whom"]
    return [
        tuple(row) for row in connection.execute(select(*columns).order_by(activations.c.number))
    ]


def _row(connection: Connection, name: str) -> Row[Any]:
    return connection.execute(select(table).where(table.c.model_version == name)).one()


def _version(row: Row[Any], model: Model | None) -> Version:
    entry = {field.name: getattr(row, field.name) for field in fields(Entry)}
    return Version(**entry, card_or_fault=_card_or_fault(row, model))


def _card_or_fault(row: Row[Any], model: Model | None) -> Card | Fault:
    if model is None:
        return Fault("unknown model", f"This release has no {row.model} model.")
    if not model.reads(row.format):
        return _other_format(row, model)
    if _checksum(row.card, row.state, row.weights) != row.checksum:
        return _damaged(row)
    try:
        return Card.model_validate(row.card)
    except ValidationError:
        return _damaged(row)


def _other_format(row: Row[Any], model: Model) -> Fault:
    cause = (
        f"{row.model_version} has format {row.format}, "
        f"and this release reads format {model.format}."
    )
    if row.format > model.format:
        return Fault(f"newer format {row.format}", f"{cause} Upgrade Nightrounds, {_remedy(row)}")
    return Fault(f"old format {row.format}", f"{cause} Please {_remedy(row)}")


def _damaged(row: Row[Any]) -> Fault:
    cause = f"{row.model_version} is damaged."
    return Fault("damaged", f"{cause} Restore it from a backup, {_remedy(row)}")


def _remedy(row: Row[Any]) -> str:
    return f"activate another version, or run `nightrounds train {row.model} --activate`."


def _checksum(card: dict[str, Any], state: str, weights: bytes) -> str:
    """It covers the whole card, since the metrics decide what is served."""
    # jsonb reorders keys, may write 1.0 for 1, and has no negative zero.
    alike = json.loads(json.dumps(card), parse_int=float, parse_float=lambda n: float(n) + 0.0)
    return hashlib.sha256(
        (json.dumps(alike, sort_keys=True) + state).encode() + weights
    ).hexdigest()


def _store_fitted_patients(connection: Connection, name: str, artifact: Artifact) -> None:
    """A version that left as a file and came back has the patients of its twin."""
    patients = pl.Series("patient_id", list(artifact.fitted_to), pl.String)
    if patients.is_empty():
        twins = select(table.c.model_version).where(table.c.weights == artifact.weights)
        patients = fitted_patients(connection, *connection.scalars(twins))
    rows = patients.sort().to_frame().with_columns(model_version=pl.lit(name))
    write_frame(connection, fitted, rows)
