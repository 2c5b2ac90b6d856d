"""Connections, and database errors put into words that are safe to show."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, cast

import psycopg
from psycopg.conninfo import conninfo_to_dict
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from scoring.db.embedded.server import EmbeddedServer
from scoring.errors import NightroundsError, TryAgain
from scoring.settings import Settings

OLDEST_POSTGRES = 15

# Classes of error whose first line names objects and never values: connection, integrity,
# transaction state, rollback, access, resources, object state, operator, system.
_QUOTABLE = ("08", "23", "25", "3F", "40", "42501", "53", "55", "57", "58")
_LOST, _CONTENDED = ("08", "57P"), ("40", "55P03")
# A job holds its lock, or its snapshot, while it computes. These limits would end the session
# then, and leave it no word of why. A limit on statements stands, and its error names it.
_NO_IDLE_LIMITS = (
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN "
    "('idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')"
)


def database_url(settings: Settings) -> str:
    """The libpq URL of the database. The embedded server is started if that is the one."""
    if settings.database_url is None:
        return EmbeddedServer(settings.home).start()
    # People paste SQLAlchemy URLs, whose driver name libpq does not know.
    return re.sub(
        r"^(postgres(?:ql)?)\+\w+", r"\1", settings.database_url.get_secret_value().strip()
    )


@contextmanager
def connect(settings: Settings) -> Iterator[Connection]:
    """One connection. Work on it belongs in `connection.begin()`, or a COPY is silently lost."""
    url = database_url(settings)
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: _open(url),
        poolclass=NullPool,
        hide_parameters=True,
    )
    with safe_errors(), engine.connect() as connection:
        yield connection


def driver(connection: Connection) -> psycopg.Connection[Any]:
    """The psycopg connection underneath, which shares the transaction."""
    return cast("psycopg.Connection[Any]", connection.connection.driver_connection)


@contextmanager
def safe_errors(source: str | None = None) -> Iterator[None]:
    """Replace database errors, whose details can quote a row. `source` is what is being read."""
    try:
        yield
    except (DBAPIError, psycopg.Error) as wrapped:
        error = cast(psycopg.Error, getattr(wrapped, "orig", wrapped))
        state = error.sqlstate or ""
        if isinstance(error, psycopg.OperationalError) and (not state or state.startswith(_LOST)):
            message = "The connection to the database was lost. Check the server and try again."
            raise TryAgain(message) from None
        if state.startswith(_CONTENDED):
            raise TryAgain(
                f"The database gave way to another job: {type(error).__name__}."
            ) from None
        refused = f"The database refused to read {source}" if source else "The database refused"
        # An error that points into the statement was raised before any row was read.
        if state.startswith(_QUOTABLE) or (state[:2] == "42" and error.diag.statement_position):
            message = f"{refused}: {error.diag.message_primary}."
        else:
            message = f"{refused}: {type(error).__name__} (SQLSTATE {error.sqlstate})."
        raise NightroundsError(message) from None


def _open(url: str) -> psycopg.Connection[Any]:
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        parts = {}
    # An @ or / in the password moves the rest of it into the host or database, which we name.
    if not parts or any("@" in str(parts.get(key, "")) for key in ("host", "port", "dbname")):
        raise NightroundsError(
            "NIGHTROUNDS_DATABASE_URL cannot be read. Write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any @ / or % "
            "in the password."
        )
    defaults = {"connect_timeout": 10, "application_name": "nightrounds", "keepalives_idle": 60}
    options: dict[str, Any] = defaults | parts | {"client_encoding": "UTF8"}
    try:
        connection = psycopg.connect(**options, prepare_threshold=None)
    except psycopg.Error as error:
        raise _why_not_connected(str(error), parts) from None
    if connection.info.server_version < OLDEST_POSTGRES * 10000:
        connection.close()
        raise NightroundsError(f"The server is too old. Use Postgres {OLDEST_POSTGRES} or newer.")
    # The driver reads no other styles, and a hospital's server may default to one.
    connection.execute("SET DateStyle = ISO; SET IntervalStyle = postgres")
    # Compiling takes longer than our queries. Writes rely on seeing what others have committed.
    connection.execute("SET jit = off; SET default_transaction_isolation = 'read committed'")
    connection.execute(_NO_IDLE_LIMITS)
    connection.commit()
    return connection


def _why_not_connected(error: str, parts: dict[str, Any]) -> NightroundsError:
    # libpq gives no SQLSTATE before a connection exists, only text.
    server = f"{parts.get('host', 'the local socket')}, port {parts.get('port', 5432)}"
    if "password" in error:
        return NightroundsError(
            f"Postgres at {server} did not accept the user name and password. "
            "Correct them in NIGHTROUNDS_DATABASE_URL."
        )
    if missing := re.search(r'database ".*" does not exist', error):
        return NightroundsError(
            f"On Postgres at {server}, {missing[0]}. Create it and run `nightrounds migrate`, "
            "or correct NIGHTROUNDS_DATABASE_URL."
        )
    cause = error.splitlines()[0].rpartition("failed:")[2].strip()
    return TryAgain(
        f"Cannot connect to Postgres at {server} ({cause}). Start the server or correct "
        "NIGHTROUNDS_DATABASE_URL. Without that setting, the embedded database is used."
    )
