"""Whether the ends of the site's coverage mean that patients have left."""

from sqlalchemy import Connection

from scoring.db.files import statement
from scoring.db.schema import coverage_cutoff


def refresh_cutoff(connection: Connection) -> None:
    """In the caller's transaction."""
    connection.execute(coverage_cutoff.delete())
    connection.execute(statement("coverage_cutoff"))
