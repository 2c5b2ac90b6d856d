"""Reasons, passages, corrections, and the views over them."""

from scoring.db.migration import apply_frozen_sql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    apply_frozen_sql(__file__)
