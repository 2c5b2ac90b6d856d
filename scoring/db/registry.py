"""Model versions in the database. Each function runs in the caller's transaction."""

import hashlib
import json
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

import polars as pl
from pydantic import ValidationError
from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.model import Model
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.db.bulk import identifier, write_frame
from scoring.db.schema import activations, outcomes
from scoring.db.schema import fitted_patients as fitted
from scoring.db.schema import model_versions as table
from scoring.errors import NightroundsError, NotReady


@dataclass(frozen=True)
class Version:
    model_version: str
    model: str
    status: str
    synthetic: bool
    trained_at: datetime
    card: Card


def register(connection: Connection, model: Model, artifact: Artifact, synthetic: bool) -> Version:
    """Store a new candidate."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds registry"))))
    earlier = connection.execute(select(func.count()).where(table.c.model == model.name))
    # The name goes into every result row, so the mark of a synthetic model goes with it.
    name = f"{model.name}-{earlier.scalar_one() + 1}{'-synthetic' if synthetic else ''}"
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
    # So that a new model's outcomes reach the views without a migration.
    rows = [(outcome, model.name, model.subjects.name) for outcome in model.outcome_names]
    connection.execute(insert(outcomes).values(rows).on_conflict_do_nothing())
    return find(connection, name)


def versions(connection: Connection, *conditions: Any) -> list[Version]:
    columns = (table.c[field.name] for field in fields(Version))
    chosen = select(*columns).where(*conditions).order_by(table.c.model, table.c.trained_at)
    return [
        Version(**{**row._asdict(), "card": _card(row.card)}) for row in connection.execute(chosen)
    ]


def find(connection: Connection, name: str) -> Version:
    if found := versions(connection, table.c.model_version == name):
        return found[0]
    raise NightroundsError(f"There is no version {name}. `nightrounds models list` shows them all.")


def active(connection: Connection, model: Model) -> Version | None:
    found = versions(connection, table.c.model == model.name, table.c.status == "active")
    return found[0] if found else None


def require_active(connection: Connection, model: Model) -> str:
    if version := active(connection, model):
        return version.model_version
    raise NotReady(
        f"No active model. Run `nightrounds train {model.name} --activate`, "
        "or `nightrounds models activate VERSION`."
    )


def load(connection: Connection, model: Model, name: str) -> Artifact:
    row = connection.execute(select(table).where(table.c.model_version == name)).one()
    remedy = f"activate another version, or run `nightrounds train {model.name} --activate`."
    if row.format != model.format:
        raise NightroundsError(
            f"{name} has format {row.format}, and this release reads format {model.format}. "
            f"{'Upgrade Nightrounds,' if row.format > model.format else 'Please'} {remedy}"
        )
    if _checksum(row.card, row.state, row.weights) != row.checksum:
        raise NightroundsError(f"{name} is damaged. Restore it from a backup, {remedy}")
    return Artifact(Card.model_validate(row.card), json.loads(row.state), row.weights)


def fitted_patients(connection: Connection, *names: str) -> frozenset[str]:
    """Empty if that is not known, as for a version from another database."""
    chosen = select(fitted.c.patient_id).where(fitted.c.model_version.in_(names))
    return frozenset(connection.scalars(chosen))


def set_status(connection: Connection, name: str, status: str, user: str) -> None:
    """Make a version active or retired, and record who did."""
    since = {"activated_at": func.now()} if status == "active" else {}
    connection.execute(
        update(table).values(status=status, **since).where(table.c.model_version == name)
    )
    action = "activated" if status == "active" else status
    by_whom = func.concat(f"{user} as ", func.session_user())
    connection.execute(
        insert(activations).values(model_version=name, action=action, by_whom=by_whom)
    )


def log(connection: Connection) -> list[tuple[datetime, str, str, str]]:
    columns = activations.c["at", "model_version", "action", "by_whom"]
    return [
        tuple(row) for row in connection.execute(select(*columns).order_by(activations.c.number))
    ]


def _card(stored: object) -> Card:
    """A card that is damaged, or of another format, must not keep the others from being listed."""
    try:
        return Card.model_validate(stored)
    except ValidationError:
        return Card(options=TrainingOptions(), metrics={}, untrained={}, remarks=[])


def _checksum(card: dict[str, Any], state: str, weights: bytes) -> str:
    """It covers the whole card, since the metrics decide what is served."""
    # jsonb reorders keys, may write 1.0 for 1, and has no negative zero.
    alike = json.loads(json.dumps(card), parse_int=float, parse_float=lambda n: float(n) + 0.0)
    return hashlib.sha256(
        (json.dumps(alike, sort_keys=True) + state).encode() + weights
    ).hexdigest()


def _store_fitted_patients(connection: Connection, name: str, artifact: Artifact) -> None:
    """A version that left as a file and came back has the patients of its twin."""
    patients = artifact.fitted_to
    if not patients:
        twins = select(table.c.model_version).where(table.c.weights == artifact.weights)
        patients = fitted_patients(connection, *connection.scalars(twins))
    rows = pl.DataFrame({"patient_id": sorted(patients)}, {"patient_id": pl.String})
    write_frame(connection, identifier(fitted), rows.with_columns(model_version=pl.lit(name)))
