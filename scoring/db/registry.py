"""Model versions in the database. Each function runs in the caller's transaction."""

import hashlib
import json
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.model import Model
from scoring.contract.version import Artifact, Card
from scoring.db.schema import model_versions as table
from scoring.db.schema import outcomes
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
    state = json.dumps(artifact.state, allow_nan=False)
    connection.execute(
        insert(table).values(
            model_version=name,
            model=model.name,
            status="candidate",
            synthetic=synthetic,
            format=model.format,
            card=artifact.card.model_dump(mode="json"),
            state=state,
            weights=artifact.weights,
            checksum=_checksum(state, artifact.weights),
        )
    )
    # So that a new model's outcomes reach the views without a migration.
    rows = [(outcome, model.name, model.subjects.name) for outcome in model.outcomes]
    connection.execute(insert(outcomes).values(rows).on_conflict_do_nothing())
    return find(connection, name)


def versions(connection: Connection, *conditions: Any) -> list[Version]:
    columns = (table.c[field.name] for field in fields(Version))
    chosen = select(*columns).where(*conditions).order_by(table.c.model, table.c.trained_at)
    return [
        Version(**{**row._asdict(), "card": Card.model_validate(row.card)})
        for row in connection.execute(chosen)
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
    if _checksum(row.state, row.weights) != row.checksum:
        raise NightroundsError(f"{name} is damaged. Restore it from a backup, {remedy}")
    return Artifact(Card.model_validate(row.card), json.loads(row.state), row.weights)


def mark_active(connection: Connection, name: str) -> None:
    change = update(table).values(status="active", activated_at=func.now())
    connection.execute(change.where(table.c.model_version == name))


def mark_retired(connection: Connection, name: str) -> None:
    connection.execute(update(table).values(status="retired").where(table.c.model_version == name))


def _checksum(state: str, weights: bytes) -> str:
    return hashlib.sha256(state.encode() + weights).hexdigest()
