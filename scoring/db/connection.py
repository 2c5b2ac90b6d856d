"""Connections, and database errors put into words that are safe to show."""

import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Any, cast

import psycopg
from pydantic import SecretStr
from sqlalchemy import Connection, NullPool, create_engine
from sqlalchemy.exc import DBAPIError

from scoring.db.embedded.server import EmbeddedServer
from scoring.db.login import OUR_DATABASE, SOURCE_DATABASE, Server, log_in, parts_of
from scoring.errors import NightroundsError, TryAgain
from scoring.settings import Settings

# Each is the start of an SQLSTATE, from the appendix "Error Codes" of Postgres's manual.
_LOST = (
    "08",  # connection exception
    "57P",  # the server shut down, or ended the session
)
_CONTENDED = (
    "40",  # deadlock, serialization failure, or a standby's conflict with recovery
    "55P03",  # lock not available
)
_CANCELLED = "57014"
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


def database_url(settings: Settings) -> str:
    """The libpq URL of the database. The embedded server is started if that is the one."""
    if settings.database_url is None:
        return EmbeddedServer(settings.home).start()
    return _for_libpq(settings.database_url)


def connect(settings: Settings) -> AbstractContextManager[Connection]:
    """One connection. Work on it belongs in `connection.begin()`, or a COPY is silently lost."""
    return _connected(database_url(settings), OUR_DATABASE)


@contextmanager
def connect_to_sources(url: SecretStr) -> Iterator[Connection]:
    """One connection to the other server that `source_database_url` names."""
    raw = None
    try:
        with _connected(_for_libpq(url), SOURCE_DATABASE) as connection:
            raw = driver(connection)
            yield connection
    except TryAgain:
        # Both databases are in use at once, and the error does not say which of them went.
        if raw and raw.broken:
            raise _lost(SOURCE_DATABASE) from None
        raise


def source_database_name(url: SecretStr) -> str:
    return str(parts_of(_for_libpq(url), SOURCE_DATABASE).get("dbname", ""))


def _for_libpq(url: SecretStr) -> str:
    """People paste SQLAlchemy URLs, whose driver name libpq does not know."""
    return re.sub(r"^(postgres(?:ql)?)\+\w+", r"\1", url.get_secret_value().strip())


@contextmanager
def _connected(url: str, server: Server) -> Iterator[Connection]:
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: log_in(url, server),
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
        return _lost(OUR_DATABASE)
    if state == _CANCELLED:
        query = f"The query that reads {source}" if source else "A query"
        return TryAgain(f"{query} was cancelled: {error.diag.message_primary}. Try again.")
    if state.startswith(_CONTENDED):
        return TryAgain(f"The database gave way to another job: {error.diag.message_primary}.")
    refused = f"The database refused to read {source}" if source else "The database refused"
    # An error that points into the statement was raised before any row was read.
    before_any_row = state.startswith(_SYNTAX_OR_ACCESS) and error.diag.statement_position
    if state.startswith(_QUOTABLE) or before_any_row:
        return NightroundsError(f"{refused}: {error.diag.message_primary}.")
    return NightroundsError(f"{refused}: {kind} (SQLSTATE {error.sqlstate}).")


def _lost(server: Server) -> TryAgain:
    return TryAgain(
        f"The connection to the {server.name} was lost. Check the server and try again."
    )
