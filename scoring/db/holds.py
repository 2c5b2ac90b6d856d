"""Holds, which the site's staff write. Each function runs in the caller's transaction."""

from sqlalchemy import Connection, func, select

from scoring.contract.sources import HOLDS
from scoring.db.schema import known_patients, source_tables
from scoring.db.sources.snapshot import count_orphans

_holds = source_tables[HOLDS.name]


def count_of_unknown_patients(connection: Connection) -> int | None:
    """A hold under a mistyped id holds nobody. None if this role may not see the patients."""
    if not connection.scalar(select(func.has_table_privilege(known_patients.fullname, "SELECT"))):
        return None
    return count_orphans(connection, _holds, known_patients)


def erase(connection: Connection, patient: str) -> int:
    return connection.execute(_holds.delete().where(_holds.c.patient_id == patient)).rowcount
