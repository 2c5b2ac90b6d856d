"""`migrate`: the database to the current schema."""

from scoring.db import migration
from scoring.db.connection import connect
from scoring.jobs.nightly.shrinkage import count_after_upgrade
from scoring.settings import Settings

# These kept no count of the usable values, against which a run measures a loss.
_REVISIONS_WITHOUT_COUNTS = ("0001", "0002")


def migrate(settings: Settings) -> tuple[str | None, str | None]:
    """Gives the revisions before and after."""
    with connect(settings) as connection:
        before, after = migration.migrate(connection)
        if before in _REVISIONS_WITHOUT_COUNTS:
            count_after_upgrade(connection, settings)
    return before, after
