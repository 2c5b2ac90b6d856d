"""Questions that `check` asks of the database. Each runs in the caller's transaction."""

from collections.abc import Iterator
from typing import Any

from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.sources import Source
from scoring.db.bulk import column_list
from scoring.db.connection import driver
from scoring.db.sources.snapshot import Snapshot

# Ids of each type, which can be told again in a plan.
_PROBES = ["10101010", "10101010-0000-0000-0000-000000000000"]
_RIGHTS = {
    "write results": "has_table_privilege('nightrounds.scores', 'INSERT')",
    "create temporary tables": "has_database_privilege(current_database(), 'TEMP')",
}


def lacking_grants(connection: Connection) -> list[str]:
    [held] = driver(connection).execute(f"SELECT {', '.join(_RIGHTS.values())}")
    return [right for right, granted in zip(_RIGHTS, held, strict=True) if not granted]


def count_repeated_keys(sources: Snapshot, source: Source) -> int:
    select = sql.SQL("SELECT count(*) FROM (SELECT FROM {} t GROUP BY {} HAVING count(*) > 1) AS k")
    return int(
        sources.value(select.format(sources.relations[source].select, column_list(source.key)))
    )


def unindexed(sources: Snapshot, source: Source, key: str) -> list[str]:
    """The tables that a search by this id reads whole, even when the planner is told not to."""
    relation = sources.relations[source]
    driver(sources.connection).execute("SET LOCAL enable_seqscan = off")
    probe = relation.holding(key, _PROBES)
    select = sql.SQL("EXPLAIN (FORMAT JSON) SELECT * FROM {} t WHERE {}")
    [plan] = sources.value(select.format(relation.select, probe))
    return sorted(set(_filtered(plan["Plan"])))


def _filtered(node: dict[str, Any]) -> Iterator[str]:
    if "Relation Name" in node and _PROBES[0] in node.get("Filter", ""):
        yield node["Relation Name"]
    for child in node.get("Plans", []):
        yield from _filtered(child)
