"""Logging in to a Postgres server, and saying why that failed."""

import re
from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from scoring.errors import NightroundsError, TryAgain

OLDEST_POSTGRES = 15

# The URL may set these otherwise.
_DEFAULTS = {"connect_timeout": 10, "application_name": "nightrounds", "keepalives_idle": 60}
# A job holds its lock, or its snapshot, while it computes. These limits would end the session
# then, and leave it no word of why. A limit on statements stands, and its error names it.
_NO_IDLE_LIMITS = (
    "SELECT set_config(name, '0', false) FROM pg_settings WHERE name IN "
    "('idle_session_timeout', 'idle_in_transaction_session_timeout', 'transaction_timeout')"
)


@dataclass(frozen=True)
class Server:
    """How messages speak of one of the two databases."""

    name: str
    setting: str
    # What to do if the database does not exist, and what to know if the server does not answer.
    if_missing: str
    if_silent: str


OUR_DATABASE = Server(
    "database",
    "NIGHTROUNDS_DATABASE_URL",
    if_missing="Create it and run `nightrounds migrate`, or correct",
    if_silent=" Without that setting, the embedded database is used.",
)
SOURCE_DATABASE = Server(
    "source database", "NIGHTROUNDS_SOURCE_DATABASE_URL", if_missing="Correct", if_silent=""
)


def log_in(url: str, server: Server) -> psycopg.Connection[Any]:
    parts = parts_of(url, server)
    options: dict[str, Any] = _DEFAULTS | parts | {"client_encoding": "UTF8"}
    try:
        connection = psycopg.connect(**options, prepare_threshold=None)
    except psycopg.Error as error:
        raise _why_not_connected(str(error), parts, server) from None
    if connection.info.server_version < OLDEST_POSTGRES * 10000:
        connection.close()
        raise NightroundsError(
            f"The {server.name}'s server is too old. Use Postgres {OLDEST_POSTGRES} or newer."
        )
    _set_up_session(connection)
    return connection


def parts_of(url: str, server: Server) -> dict[str, Any]:
    try:
        parts = conninfo_to_dict(url)
    except psycopg.Error:
        parts = {}
    # An @ or / in the password moves the rest of it into the host or database, which we name.
    if not parts or any("@" in str(parts.get(key, "")) for key in ("host", "port", "dbname")):
        raise NightroundsError(
            f"{server.setting} cannot be read. Write it as "
            "postgresql://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any @ / or % "
            "in the password."
        )
    return parts


def _set_up_session(connection: psycopg.Connection[Any]) -> None:
    # The driver reads no other styles, and a hospital's server may default to one.
    connection.execute("SET DateStyle = ISO; SET IntervalStyle = postgres")
    # Compiling takes longer than our queries. Writes rely on seeing what others have committed.
    connection.execute("SET jit = off; SET default_transaction_isolation = 'read committed'")
    # A standby refuses any query of a transaction that began as serializable.
    connection.commit()
    connection.execute(_NO_IDLE_LIMITS)
    connection.commit()


def _why_not_connected(error: str, parts: dict[str, Any], server: Server) -> NightroundsError:
    # libpq gives no SQLSTATE before a connection exists, only text.
    address = f"{parts.get('host', 'the local socket')}, port {parts.get('port', 5432)}"
    if "password" in error:
        return NightroundsError(
            f"Postgres at {address} did not accept the user name and password. "
            f"Correct them in {server.setting}."
        )
    if missing := re.search(r'database ".*" does not exist', error):
        return NightroundsError(
            f"On Postgres at {address}, {missing[0]}. {server.if_missing} {server.setting}."
        )
    cause = error.splitlines()[0].rpartition("failed:")[2].strip()
    return TryAgain(
        f"Cannot connect to Postgres at {address} ({cause}). Start the server or correct "
        f"{server.setting}.{server.if_silent}"
    )
