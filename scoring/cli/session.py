"""What a command that uses the database starts with."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scoring.settings import Settings


def share_the_cores(workers: int | None = None) -> None:
    """Batches run side by side, and beside Postgres. Call it before Polars and NumPy load."""
    threads = max(1, (os.cpu_count() or 1) // (2 * (workers or 1)))
    os.environ.setdefault("POLARS_MAX_THREADS", str(threads))
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")


@contextmanager
def session(any_revision: bool = False, **options: object) -> Iterator[tuple[Connection, Settings]]:
    """The database and the settings. `options` are those of the command line, which win."""
    from scoring.db.migration import open_database
    from scoring.jobs.configuration import load_settings

    settings = load_settings(**options)
    with open_database(settings, any_revision) as connection:
        yield connection, settings
