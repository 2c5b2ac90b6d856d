"""Source tables, runs, the registry, results and the reporting views."""

from scoring.db.migration import apply_frozen_sql

revision = "0001"
down_revision = None


def upgrade() -> None:
    apply_frozen_sql(__file__)
