"""A login for a reporting tool, on the embedded server."""

import secrets

from psycopg import sql
from sqlalchemy import Connection

from scoring.db.connection import driver
from scoring.db.files import query

NAME = "nightrounds_reader"


def admit_reader(connection: Connection) -> str:
    """Make it an analyst, and give its new password."""
    raw, password = driver(connection), secrets.token_hex(24)
    raw.execute(query("roles"))
    if raw.execute("SELECT to_regrole(%s)", [NAME]).fetchall() == [(None,)]:
        raw.execute(f"CREATE ROLE {NAME} LOGIN IN ROLE nightrounds_analyst")
    raw.execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(sql.Identifier(NAME), password))
    return password
