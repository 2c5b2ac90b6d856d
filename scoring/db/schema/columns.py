"""The metadata that every table joins, and short ways to declare a column."""

from typing import Any

import sqlalchemy as sa

metadata = sa.MetaData(schema="nightrounds")


def required(name: str, kind: Any, *extras: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *extras, nullable=False, **options)


def one_of(name: str, *choices: str) -> sa.CheckConstraint:
    return sa.CheckConstraint(sa.column(name).in_(choices))


def stamped(name: str) -> sa.Column[Any]:
    """A column that holds when its row was written."""
    return required(name, sa.DateTime(timezone=True), server_default=sa.func.now())
