"""${message}"""

from scoring.db.migration import apply_frozen_sql

revision = "${up_revision}"
down_revision = "${down_revision}"


def upgrade() -> None:
    apply_frozen_sql(__file__)
