"""`export`: from a reporting view, or a query, to a file."""

from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from scoring.db.reporting import views
from scoring.db.reporting.readonly import reading_only
from scoring.db.reporting.views import EVERY_ROW, Filter
from scoring.errors import NightroundsError
from scoring.models import MODELS
from scoring.report.files import Writer, write_rows
from scoring.report.risk_assessments import write_risk_assessments


def export(connection: Connection, view: str, path: Path, only: Filter = EVERY_ROW) -> int:
    write = _as_fhir(view) if path.suffix.lower() == ".ndjson" else None
    with reading_only(connection):
        return write_rows(path, views.stream(connection, view, only), write)


def export_query(connection: Connection, query: str, path: Path) -> int:
    with reading_only(connection):
        return write_rows(path, views.stream_query(connection, query))


def _as_fhir(view: str) -> Writer:
    if view.removeprefix("reporting.") != "current_risk":
        raise NightroundsError("Only current_risk can be written as FHIR, to an .ndjson file.")
    titles = {one.name: one.title for model in MODELS.values() for one in model.outcomes}
    return partial(write_risk_assessments, titles=titles)
