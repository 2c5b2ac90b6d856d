"""A login for a user's own query on the embedded server, whose owner is a superuser.

Even in a read-only transaction, a superuser can make a replication slot, write a file or end
another session. SET ROLE is no cure, since the query can set the role back.
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from psycopg.conninfo import make_conninfo
from pydantic import SecretStr
from sqlalchemy import Connection, func, select

from scoring.db.connection import connect, driver
from scoring.db.embedded.logins import renew_login
from scoring.db.embedded.server import SOCKETS_PREFIX
from scoring.settings import Settings

NAME = "nightrounds_sql"
_RIGHTS = "BYPASSRLS IN ROLE pg_read_all_data, pg_read_all_settings, pg_read_all_stats"


@contextmanager
def unprivileged(connection: Connection, settings: Settings) -> Iterator[Connection]:
    """One that may read everything and do no more. Any other server or role is left as it is."""
    if not _owns_embedded_server(connection):
        yield connection
        return
    with ExitStack() as stack:
        # Each command sets a new password, so they take turns until they have logged in.
        with _turn(connection):
            with connection.begin():
                password = renew_login(connection, NAME, _RIGHTS)
            url = make_conninfo(driver(connection).info.dsn, user=NAME, password=password)
            own = settings.model_copy(update={"database_url": SecretStr(url)})
            reader = stack.enter_context(connect(own))
        yield reader


def _owns_embedded_server(connection: Connection) -> bool:
    """The server is asked, since the output of `db url` may have been given as a setting."""
    if driver(connection).info.parameter_status("is_superuser") != "on":
        return False
    with connection.begin():
        sockets = connection.scalar(select(func.current_setting("unix_socket_directories")))
    return str(sockets).startswith(SOCKETS_PREFIX)


@contextmanager
def _turn(connection: Connection) -> Iterator[None]:
    key = func.hashtext(NAME)
    with connection.begin():
        connection.execute(select(func.pg_advisory_lock(key)))
    try:
        yield
    finally:
        with connection.begin():
            connection.execute(select(func.pg_advisory_unlock(key)))
