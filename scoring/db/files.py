"""The `sql/` and `migrations/` folders, in a wheel or in a checkout."""

from functools import cache
from pathlib import Path

from psycopg import sql

_PACKAGE = Path(__file__).parents[1]
_ROOT = _PACKAGE if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent

MIGRATIONS = _ROOT / "migrations"


@cache
def query(name: str) -> sql.SQL:
    return sql.SQL((_ROOT / "sql" / f"{name}.sql").read_text(encoding="utf-8"))
