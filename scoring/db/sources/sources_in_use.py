"""The sources that a database is scored from. Each function runs in the caller's transaction."""

import hashlib
import json
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.sources import SOURCES
from scoring.db.connection import source_database_name
from scoring.db.schema import sources_in_use
from scoring.errors import NeedsConfirming
from scoring.settings import Settings, settings_file


@dataclass(frozen=True)
class Place:
    # In words. A query's text is not kept, since it may name a patient or a password.
    place: str
    # Of a site's table or query with its columns. For any other place it is empty, and it is None
    # where an earlier release left only the fact that the site has a source of its own.
    checksum: str | None


class OtherSources(NeedsConfirming):
    def __init__(self, finding: str, remedy: str) -> None:
        self.finding = finding
        self.remedy = remedy
        super().__init__(f"{finding} Nothing was changed. {remedy}")


def named(settings: Settings, source: str) -> Place:
    """Where the settings put the source."""
    found = _within_its_database(settings, source)
    if url := settings.source_database_url:
        # The host is left out, so that a standby can stand in for its primary.
        database = f"the source database {source_database_name(url)}".strip()
        return Place(f"{found.place} in {database}", found.checksum)
    return found


def _within_its_database(settings: Settings, source: str) -> Place:
    site = settings.own_source(source)
    if site is None and settings.reads_from_tuva(source):
        return Place(f"the Tuva schema {settings.tuva_schema}", "")
    if site is None:
        omop = f"the OMOP schema {settings.omop_schema}"
        return Place(omop if settings.reads_from_omop(source) else f"ehr.{source}", "")
    # A query that is only laid out anew is the same query.
    parts = [site.table, (site.query or "").split(), site.columns, site.values]
    definition = json.dumps(parts, sort_keys=True)
    return Place(site.table or "a query", hashlib.sha256(definition.encode()).hexdigest())


def stored(connection: Connection) -> dict[str, Place]:
    """Empty until a run has found someone to score."""
    rows = connection.execute(select(sources_in_use))
    return {row.source: Place(row.place, row.checksum) for row in rows}


def differences(connection: Connection, settings: Settings) -> dict[str, str]:
    """For each source that the settings put elsewhere, how it differs."""
    in_use = stored(connection)
    found = {}
    for source in SOURCES:
        before = in_use.get(source)
        now = named(settings, source)
        if before is None or before == now:
            continue
        if before.checksum is None and settings.reads_in_place(source):
            continue
        if before.place == now.place:
            found[source] = f"the query or the mapping of {source} have changed"
        else:
            found[source] = f"{source} would come from {now.place}, and not {before.place}"
    return found


def require_same(connection: Connection, settings: Settings) -> None:
    found = differences(connection, settings)
    if not found:
        return
    first, *others = found
    also = "all the others" if len(found) == len(SOURCES) else ", ".join(others)
    likewise = f" (also {also})" if others else ""
    no_file = "" if settings_file().exists() else " This folder has no nightrounds.toml."
    raise OtherSources(
        "The settings name other sources than the database is scored from: "
        f"{found[first]}{likewise}.{no_file}",
        "Name the right settings with --config or NIGHTROUNDS_CONFIG. If the change is meant, "
        "confirm it with `nightrounds sources --accept`.",
    )


def store(connection: Connection, settings: Settings) -> None:
    rows = [{"source": source, **asdict(named(settings, source))} for source in SOURCES]
    new = insert(sources_in_use).values(rows)
    changed = {"place": new.excluded.place, "checksum": new.excluded.checksum}
    connection.execute(new.on_conflict_do_update(index_elements=["source"], set_=changed))
