"""What a command that uses the database starts with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scoring.settings import Settings


@contextmanager
def session(any_revision: bool = False, **options: object) -> Iterator[tuple[Connection, Settings]]:
    from scoring.db.migration import open_database
    from scoring.settings import load_settings

    settings = load_settings(**options)
    with open_database(settings, any_revision) as connection:
        yield connection, settings
