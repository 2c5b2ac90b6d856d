"""Reasons, corrections, the roster, batches of work, and the full set of views."""

from scoring.db.migration import apply_frozen_sql

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    apply_frozen_sql(__file__)
