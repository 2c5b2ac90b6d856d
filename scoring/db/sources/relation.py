"""A source's rows as something to select from, and the conditions that choose among them."""

import re
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from uuid import UUID

import sqlalchemy as sa
from sqlalchemy import ColumnElement, FromClause

from scoring.contract.inputs import Input
from scoring.contract.sources import CLAIMS, Column, Source
from scoring.db.arrays import array_of

WHOLE_NUMBER_TYPES = {"int2", "int4", "int8", "numeric"}
# Postgres reads this as a date or as a number, whichever it is compared with.
INFINITY: ColumnElement[Any] = sa.literal_column("'infinity'")
# With more characters, a whole number may not fit an int8.
_INT8_CHARACTERS = 18


@dataclass(frozen=True, eq=False)
class Relation:
    """A source's rows under our column names. In a site's own, all but the dates are text."""

    source: Source
    rows: FromClause
    # Whether this is a table of ours, whose types and constraints can be relied on.
    ours: bool
    # The tables to lock before reading, as SQL names them.
    tables: list[str]
    # Our columns that the site lacks. They are read as NULL.
    absent: list[str] = field(default_factory=list)
    # For each id, its type at the site. An index there is of use only if we compare in that type.
    id_types: dict[str, str] = field(default_factory=dict)
    # Whether it is in the source database, where no table of ours can be joined to it.
    remote: bool = False
    from_omop: bool = False

    @property
    def keyed(self) -> bool:
        """Whether it can hold one key twice, and we can tell."""
        return not self.ours and not set(self.source.key) & set(self.absent)

    @property
    def may_repeat(self) -> bool:
        """Whether it can hold one record twice, and we can tell: by its key, or by its content."""
        return self.keyed or (not self.ours and self.source.may_lack_key)

    @property
    def key(self) -> list[ColumnElement[Any]]:
        return [self.rows.c[name] for name in self.source.key]

    def columns_read(self, read: Input) -> list[Column]:
        """In a site's table the key counts too, since a record whose key is taken is set aside."""
        names = [*read.columns, *self.source.key] if self.keyed else read.columns
        return [self.source[name] for name in dict.fromkeys(names)]

    def cell(self, column: Column, as_of: date) -> ColumnElement[Any]:
        """The column as a model sees it on the day."""
        value = self.rows.c[column.name]
        return sa.case((value <= as_of, value)) if column.once_past else value

    def is_due(self, as_of: date) -> ColumnElement[bool]:
        """Whether a record's date has come."""
        if not self.source.due:
            return sa.true()
        day = self.rows.c[self.source.due[0]]
        if self.ours:
            return day <= as_of
        # A date that is missing or infinite never comes, so it is due now.
        return sa.and_(day > as_of, day < INFINITY).is_not(True)

    def is_needed(self, read: Input) -> ColumnElement[bool]:
        """Whether a record can bear on a score."""
        if not read.needs:
            return sa.true()
        if read.among:
            return self.trimmed(read.needs) == sa.any_(array_of(read.among))
        tests: list[ColumnElement[bool]] = [self.rows.c[read.needs].is_not(None)]
        if read.source == CLAIMS and "status" in read.columns:
            # A void cancels its original, whatever else it holds.
            tests.append(self._says("status", "reversed", usual="paid"))
        if read.source == CLAIMS and "setting" in read.columns:
            # A stay is a stay, though its claim has no codes.
            tests.append(self._says("setting", "inpatient", usual="pharmacy"))
        return sa.or_(*tests)

    def exact(self, column: str) -> ColumnElement[Any]:
        """An id to group by. A site's own collation may take two texts for the same."""
        return self.rows.c[column] if self.ours else self.rows.c[column].collate("C")

    def trimmed(self, column: str) -> ColumnElement[Any]:
        """A code as Postgres can compare it. A site's own may be padded."""
        code = self.rows.c[column]
        return code if self.ours else sa.func.btrim(code, type_=sa.Text).collate("C")

    def _says(self, column: str, choice: str, usual: str) -> ColumnElement[bool]:
        """A site may pad a choice, in any case. The usual one is ruled out first, being quick."""
        value = self.rows.c[column]
        return sa.and_(value != usual, value.collate("C").ilike(f"%{choice}%"))

    def is_read(self, read: Input, as_of: date) -> ColumnElement[bool]:
        return sa.and_(self.is_due(as_of), self.is_needed(read))

    def is_sampled(self, one_in: int) -> ColumnElement[bool]:
        """Whether a record is of one patient in so many. They are the same in every source."""
        if one_in == 1 or "patient_id" not in self.source.names:
            return sa.true()
        return sa.func.hashtext(self.rows.c.patient_id.collate("C"), type_=sa.Integer) % one_in == 0

    def holding(self, column: str, ids: list[str]) -> ColumnElement[bool]:
        """Whether a record has one of these ids. Those that its type cannot hold are left out."""
        kind = self.id_types.get(column)
        if kind in WHOLE_NUMBER_TYPES:
            numbers = [one for one in ids if re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", one)]
            fit_int8 = kind != "numeric" and all(map(_fits_int8, numbers))
            wanted = array_of(numbers, "int8" if fit_int8 else "numeric")
        elif kind == "uuid":
            wanted = array_of([one for one in ids if _is_uuid(one)], "uuid")
        elif kind == "bpchar":
            wanted = array_of(ids, "bpchar")
        else:
            return self.rows.c[column] == sa.any_(array_of(ids))
        return self.rows.c[native_name(column)] == sa.any_(wanted)


def days_since_1970(day: ColumnElement[Any]) -> ColumnElement[int]:
    """Of a date that is not infinite."""
    return day.op("-", return_type=sa.Integer)(sa.literal_column("date '1970-01-01'"))


def native_name(column: str) -> str:
    """A site's relation has each id twice: as text, and under this name in the site's own type."""
    return f"native_{column}"


def _fits_int8(number: str) -> bool:
    return len(number) <= _INT8_CHARACTERS and "." not in number


def _is_uuid(text: str) -> bool:
    try:
        return str(UUID(text)) == text
    except ValueError:
        return False
