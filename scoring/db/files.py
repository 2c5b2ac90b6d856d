"""The `sql/` and `migrations/` folders, in a wheel or in a checkout."""

from functools import cache
from pathlib import Path

from psycopg import sql
from sqlalchemy import TextClause, text

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent

MIGRATIONS = _ROOT / "migrations"


@cache
def query(name: str) -> sql.SQL:
    """A file of sql/ as it is: a script to show, or a template with {names} to fill in."""
    return sql.SQL((_ROOT / "sql" / f"{name}.sql").read_text(encoding="utf-8"))


def statement(name: str) -> TextClause:
    """A file of sql/ to run on the connection, with parameters written as :name."""
    return text(query(name).as_string())
