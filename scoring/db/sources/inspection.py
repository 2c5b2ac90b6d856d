"""Questions that `check` asks of the database. Each runs in the caller's transaction."""

from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import Connection, func, select

from scoring.contract.sources import Source
from scoring.db.schema import scores, source_tables
from scoring.db.sources.snapshot import Snapshot
from scoring.db.statements import as_sql, execute_sql

# Ids of each type, which can be told again in a plan.
_PROBES = ["10101010", "10101010-0000-0000-0000-000000000000"]
_RIGHTS = {
    "write results": func.has_table_privilege(scores.fullname, "INSERT"),
    "create temporary tables": func.has_database_privilege(func.current_database(), "TEMP"),
}

# A hospital's records change every day, so a standby with no newer change may have been cut off.
_STANDBY_LAG = timedelta(days=2)


def lacking_grants(connection: Connection) -> list[str]:
    """What a run needs to do, and this role may not."""
    return [right for right, held in _RIGHTS.items() if not connection.scalar(select(held))]


def days_behind(connection: Connection) -> int:
    """For how long a standby has had no change, if that is so long that it may be cut off."""
    is_standby, replayed = last_replayed(connection)
    lag = datetime.now(UTC) - replayed if is_standby and replayed else timedelta()
    return lag.days if lag > _STANDBY_LAG else 0


def last_replayed(connection: Connection) -> tuple[bool, datetime | None]:
    """Whether the server is a standby, and when the last change that it has was made."""
    asked = select(func.pg_is_in_recovery(), func.pg_last_xact_replay_timestamp())
    is_standby, replayed = connection.execute(asked).one()
    return is_standby, replayed


def count_ours(sources: Snapshot, source: Source) -> int:
    """The rows of our own table for it, wherever it is read from."""
    counted = select(func.count()).select_from(source_tables[source.name])
    return sources.connection.execute(counted).scalar_one()


def count_repeated_keys(sources: Snapshot, source: Source) -> int:
    key = sources.relations[source].key
    repeated = select(*key).group_by(*key).having(func.count() > 1).subquery()
    counted = select(func.count()).select_from(repeated)
    return sources.connection_to(source).execute(counted).scalar_one()


def unindexed(sources: Snapshot, source: Source, key: str) -> list[str]:
    """The tables that a search by this id reads whole, even when the planner is told not to."""
    connection = sources.connection_to(source)
    relation = sources.relations[source]
    search = select(relation.rows).where(relation.holding(key, _PROBES))
    execute_sql(connection, "SET LOCAL enable_seqscan = off")
    explained = execute_sql(connection, f"EXPLAIN (FORMAT JSON) {as_sql(connection, search)}")
    [plan] = explained.scalar_one()
    return sorted(set(_filtered_tables(plan["Plan"])))


def _filtered_tables(node: dict[str, Any]) -> Iterator[str]:
    """Those whose rows are each tested for the probe, where an index would have found it."""
    if "Relation Name" in node and _PROBES[0] in node.get("Filter", ""):
        yield node["Relation Name"]
    for child in node.get("Plans", []):
        yield from _filtered_tables(child)
