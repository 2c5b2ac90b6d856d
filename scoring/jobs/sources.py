"""`sources`: where the database is scored from, and changing that on purpose."""

from sqlalchemy import Connection

from scoring.contract.sources import SOURCES
from scoring.db.results import runs
from scoring.db.sources import sources_in_use
from scoring.db.sources.relations import Relations
from scoring.models import MODELS
from scoring.settings import Settings


def compare_sources(connection: Connection, settings: Settings) -> list[tuple[str, str, str, str]]:
    """Each source, its place in use, its place in the settings, and whether the two differ."""
    with connection.begin():
        in_use = sources_in_use.stored(connection)
        differing = sources_in_use.differences(connection, settings)
    rows = []
    for source in SOURCES:
        used = in_use[source].place if source in in_use else "none yet"
        named = sources_in_use.named(settings, source).place
        differs = "yes" if source in differing else ""
        rows.append((source, used, named, differs))
    return rows


def accept_sources(connection: Connection, settings: Settings) -> None:
    """Make the settings' sources those in use, if each of them can be read."""
    relations = Relations(connection, settings, in_use_only=False)
    for source in SOURCES.values():
        relations.of(source)
    with runs.job_locks(connection, MODELS), connection.begin():
        sources_in_use.store(connection, settings)
