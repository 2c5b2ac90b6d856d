"""The sources in use, whom each version was fitted to, and views that mark expired scores."""

from scoring.db.migration import apply_frozen_sql

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    apply_frozen_sql(__file__, "drop_views", "runs", "versions", "views")
