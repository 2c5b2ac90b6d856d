"""The whole patient record. Its SQL is in the folder of the same name, and runs in path order."""

import hashlib
import json

from alembic import op
from sqlalchemy import text

from scoring.db.migration import apply_frozen_sql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    apply_frozen_sql(__file__)
    extend_checksums()


def extend_checksums() -> None:
    """From three parts of the card to all of it. A damaged version keeps its failing checksum."""
    connection = op.get_bind()
    store = text(
        "UPDATE nightrounds.model_versions SET checksum = :new WHERE model_version = :name"
    )
    for row in connection.execute(text("SELECT * FROM nightrounds.model_versions")).all():
        parts = [row.card.get(part) for part in ("options", "cut_points", "recalibration")]
        if checksum(parts, row.state, row.weights) == row.checksum:
            new = checksum(row.card, row.state, row.weights)
            connection.execute(store, {"new": new, "name": row.model_version})


def checksum(card: object, state: str, weights: bytes) -> str:
    alike = json.loads(json.dumps(card), parse_int=float)
    return hashlib.sha256(
        (json.dumps(alike, sort_keys=True) + state).encode() + weights
    ).hexdigest()
