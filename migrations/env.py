"""Serves `nightrounds migrate`, which hands over its connection, and the alembic command."""

import sys

from alembic import context
from sqlalchemy import Connection, text

from scoring.db.connection import connect
from scoring.db.migration import VERSION_SCHEMA
from scoring.errors import NightroundsError
from scoring.settings import load_settings


def run_migrations(connection: Connection) -> None:
    # Two first commands may find the same new database at once.
    connection.execute(text("SELECT pg_advisory_xact_lock(hashtext('nightrounds migrate'))"))
    if connection.scalar(text("SELECT to_regnamespace(:name)"), {"name": VERSION_SCHEMA}) is None:
        connection.execute(text(f"CREATE SCHEMA {VERSION_SCHEMA}"))
    context.configure(connection=connection, version_table_schema=VERSION_SCHEMA)
    context.run_migrations()


if context.is_offline_mode():
    sys.exit("Migrations need a connection. Their SQL is in migrations/versions/*.sql.")
elif "connection" in context.config.attributes:
    run_migrations(context.config.attributes["connection"])
else:
    try:
        with connect(load_settings()) as connection, connection.begin():
            run_migrations(connection)
    except NightroundsError as error:
        sys.exit(str(error))
