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

# Each is the start of an SQLSTATE, from the appendix "Error Codes" of Postgres's manual.
_LOST = (
    "08",  # connection exception
    "57P",  # the server shut down, or ended the session
)
_CONTENDED = (
    "40",  # deadlock or serialization failure
    "55P03",  # lock not available
)
# The first line of these names objects, and never values.
_QUOTABLE = (
    "08",  # connection exception
    "23",  # integrity constraint violation
    "25",  # invalid transaction state
    "3F",  # invalid schema name
    "40",  # transaction rollback
    "42501",  # insufficient privilege
    "53",  # insufficient resources
    "55",  # object not in prerequisite state
    "57",  # operator intervention
    "58",  # system error
)
_SYNTAX_OR_ACCESS = "42"

# The URL may set these otherwise.
_DEFAULTS = {"connect_timeout": 10, "application_name": "nightrounds", "keepalives_idle": 60}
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
    url = settings.database_url.get_secret_value().strip()
    return re.sub(r"^(postgres(?:ql)?)\+\w+", r"\1", url)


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
        raise _in_safe_words(error, source) from None


def _in_safe_words(error: psycopg.Error, source: str | None) -> NightroundsError:
    state = error.sqlstate or ""
    kind = type(error).__name__
    if isinstance(error, psycopg.OperationalError) and (not state or state.startswith(_LOST)):
        return TryAgain("The connection to the database was lost. Check the server and try again.")
    if state.startswith(_CONTENDED):
        return TryAgain(f"The database gave way to another job: {kind}.")
    refused = f"The database refused to read {source}" if source else "The database refused"
    # An error that points into the statement was raised before any row was read.
    before_any_row = state.startswith(_SYNTAX_OR_ACCESS) and error.diag.statement_position
    if state.startswith(_QUOTABLE) or before_any_row:
        return NightroundsError(f"{refused}: {error.diag.message_primary}.")
    return NightroundsError(f"{refused}: {kind} (SQLSTATE {error.sqlstate}).")


def _open(url: str) -> psycopg.Connection[Any]:
    parts = _parts_of(url)
    options: dict[str, Any] = _DEFAULTS | parts | {"client_encoding": "UTF8"}
    try:
        connection = psycopg.connect(**options, prepare_threshold=None)
    except psycopg.Error as error:
        raise _why_not_connected(str(error), parts) from None
    if connection.info.server_version < OLDEST_POSTGRES * 10000:
        connection.close()
        raise NightroundsError(f"The server is too old. Use Postgres {OLDEST_POSTGRES} or newer.")
    _set_up_session(connection)
    return connection


def _parts_of(url: str) -> dict[str, Any]:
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
    return parts


def _set_up_session(connection: psycopg.Connection[Any]) -> None:
    # The driver reads no other styles, and a hospital's server may default to one.
    connection.execute("SET DateStyle = ISO; SET IntervalStyle = postgres")
    # Compiling takes longer than our queries. Writes rely on seeing what others have committed.
    connection.execute("SET jit = off; SET default_transaction_isolation = 'read committed'")
    connection.execute(_NO_IDLE_LIMITS)
    connection.commit()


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
