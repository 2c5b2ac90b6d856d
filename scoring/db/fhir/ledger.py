"""The ledger of imported FHIR resources. Each function runs in the caller's transaction."""

from collections.abc import Collection, Iterator, Sequence
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from scoring.db.arrays import array_of
from scoring.db.bulk import analyze
from scoring.db.files import statement
from scoring.db.schema import fhir_aliases, fhir_resources
from scoring.db.statements import temporary_table

_ENTRY = fhir_resources.c
_BODIES_AT_ONCE = 2000


def is_empty(connection: Connection) -> bool:
    return not connection.scalar(sa.select(fhir_resources.select().exists()))


def named(connection: Connection, names: Sequence[str]) -> Sequence[sa.Row[Any]]:
    """The entries with these references or aliases, without their bodies. Days are text."""
    if not names:
        return []
    wanted = array_of(names)
    owners = sa.select(fhir_aliases.c.reference).where(fhir_aliases.c.alias == sa.any_(wanted))
    references = sa.func.array_cat(sa.func.array(owners.scalar_subquery()), wanted)
    columns = [
        column.cast(sa.Text) if isinstance(column.type, sa.Date) else column
        for column in _ENTRY
        if column is not _ENTRY.body
    ]
    return connection.execute(
        sa.select(*columns).where(_ENTRY.reference == sa.any_(references))
    ).all()


def any_just_stored(connection: Connection, references: Sequence[str]) -> str | None:
    """One of these whose entry this transaction wrote."""
    is_ours = sa.text("xmin = pg_current_xact_id()::xid")
    among = _ENTRY.reference == sa.any_(array_of(references))
    found: str | None = connection.scalar(
        sa.select(sa.func.min(_ENTRY.reference)).where(among, is_ours)
    )
    return found


def remove(connection: Connection, references: Sequence[str]) -> None:
    """With their aliases."""
    theirs = fhir_resources.delete().where(_ENTRY.reference == sa.any_(array_of(references)))
    gone = theirs.returning(_ENTRY.reference, _ENTRY.aliases).cte("gone")
    connection.execute(
        fhir_aliases.delete().where(
            fhir_aliases.c.alias == sa.any_(sa.func.string_to_array(gone.c.aliases, " ")),
            fhir_aliases.c.reference == gone.c.reference,
        )
    )


def count_lacking(connection: Connection, kinds: Collection[str]) -> dict[str, int]:
    """By type: how many resources refer to one of that type which no import has held."""
    counts = (sa.func.count().filter(_ENTRY.lacks.regexp_match(rf"\m{kind}[/?]")) for kind in kinds)
    found = connection.execute(sa.select(*counts).where(_ENTRY.lacks.is_not(None))).one()
    return dict(zip(kinds, found, strict=True))


class Stale:
    """The resources that were read before something that they draw on came, or changed."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        names = [sa.column(name, _ENTRY.reference.type) for name in ("reference", "found")]
        self.table = temporary_table(connection, "fhir_stale", names)
        sa.Index("fhir_stale_reference", self.table.c.reference).create(connection)

    def find(self, changed: Collection[str]) -> bool:
        self.connection.execute(self.table.delete())
        search = statement("fhir/stale").bindparams(array_of(list(changed), name="changed"))
        if not self.connection.execute(search).rowcount:
            return False
        analyze(self.connection, self.table)
        return True

    def mend_settings(self) -> dict[str, int]:
        """Gives how many rows changed in each source table."""
        return dict(self.connection.execute(statement("fhir/settings")).mappings().one())

    def bodies(self) -> Iterator[list[tuple[str, str | None]]]:
        """Those that must be read again, each with its aliases, some at a time."""
        stale, last = self.table.c.reference, ""
        page = sa.select(stale).distinct().order_by(stale).limit(_BODIES_AT_ONCE)
        while references := self.connection.scalars(page.where(stale > last)).all():
            last = references[-1]
            theirs = _ENTRY.reference == sa.any_(array_of(references))
            kept = sa.select(_ENTRY.body, _ENTRY.aliases).where(theirs, _ENTRY.body.is_not(None))
            yield [(body, aliases) for body, aliases in self.connection.execute(kept)]
