"""Bringing a database to the current schema, and refusing one that is not there."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from alembic import command, op
from alembic.config import Config
from alembic.runtime.migration import MigrationContext
from alembic.script import ScriptDirectory
from psycopg.errors import DependentObjectsStillExist
from sqlalchemy import Connection

from scoring.db.connection import connect, driver
from scoring.db.files import MIGRATIONS
from scoring.errors import NightroundsError
from scoring.settings import Settings

# Alembic's table sits in our schema, since the hospital may have one of its own in public.
VERSION_SCHEMA = "nightrounds"


def migrate(connection: Connection) -> tuple[str | None, str | None]:
    """Apply the missing migrations. Gives the revision before and after."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    before = _revision(connection)
    _require_known(before)
    try:
        with connection.begin():
            command.upgrade(config, "head")
    except DependentObjectsStillExist as error:
        # The detail names objects, and never a value.
        blocking = (error.diag.message_detail or "").replace("\n", "; ")
        raise NightroundsError(
            "Nothing was changed, since something of yours stands on a view that the upgrade "
            f"makes anew: {blocking}. Save its definition, drop it, run `nightrounds migrate` "
            "again, and then create it again."
        ) from None
    return before, _revision(connection)


@contextmanager
def open_database(settings: Settings, any_revision: bool = False) -> Iterator[Connection]:
    """A connection to a database on the current schema. A new embedded one is migrated."""
    with connect(settings) as connection:
        revision = _revision(connection)
        if revision is None and settings.database_url is None:
            migrate(connection)
        elif not any_revision:
            require_current(connection)
        yield connection


def apply_frozen_sql(migration: str) -> None:
    """Run the .sql file beside a migration's .py file, or those in a folder of its name."""
    stem = Path(migration).with_suffix("")
    for path in sorted(stem.rglob("*.sql")) if stem.is_dir() else [stem.with_suffix(".sql")]:
        driver(op.get_bind()).execute(path.read_bytes())


def _revision(connection: Connection) -> str | None:
    with connection.begin():
        options = {"version_table_schema": VERSION_SCHEMA}
        return MigrationContext.configure(connection, opts=options).get_current_revision()


def require_current(connection: Connection) -> None:
    revision = _revision(connection)
    _require_known(revision)
    if revision != ScriptDirectory(MIGRATIONS).get_current_head():
        state = "has no Nightrounds schema yet" if revision is None else "schema is out of date"
        raise NightroundsError(f"The database {state}. Run `nightrounds migrate`.")


def _require_known(revision: str | None) -> None:
    known = {script.revision for script in ScriptDirectory(MIGRATIONS).walk_revisions()}
    if revision is not None and revision not in known:
        raise NightroundsError(
            f"The database schema is at revision {revision}, which this release does not know. "
            "Install the release that wrote it or a newer one, then run `nightrounds migrate`."
        )
