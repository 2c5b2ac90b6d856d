"""`export`: from a reporting view to a file."""

from pathlib import Path

from sqlalchemy import Connection

from scoring.db.reporting import views
from scoring.report.files import write_rows


def export(connection: Connection, view: str, path: Path) -> int:
    with connection.begin():
        return write_rows(path, views.stream(connection, view))
