"""`export`: from a reporting view to a file."""

from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from scoring.db.reporting import views
from scoring.errors import NightroundsError
from scoring.models import MODELS
from scoring.report.files import Writer, write_rows
from scoring.report.risk_assessments import write_risk_assessments


def export(connection: Connection, view: str, path: Path) -> int:
    write = _as_fhir(view) if path.suffix.lower() == ".ndjson" else None
    with connection.begin():
        return write_rows(path, views.stream(connection, view), write)


def _as_fhir(view: str) -> Writer:
    if view.removeprefix("reporting.") != "current_risk":
        raise NightroundsError("Only current_risk can be written as FHIR, to an .ndjson file.")
    titles = {one.name: one.title for model in MODELS.values() for one in model.outcomes}
    return partial(write_risk_assessments, titles=titles)
