"""Logins of our own making, whose passwords are stored nowhere."""

import secrets

from psycopg import sql
from sqlalchemy import Connection, func, select

from scoring.db.connection import driver


def renew_login(connection: Connection, name: str, rights: str) -> str:
    """Create the login if it is new, and give its new password. `rights` is SQL of ours."""
    role = sql.Identifier(name)
    if connection.scalar(select(func.to_regrole(name))) is None:
        driver(connection).execute(sql.SQL("CREATE ROLE {} LOGIN {}").format(role, sql.SQL(rights)))
    password = secrets.token_hex(24)
    driver(connection).execute(sql.SQL("ALTER ROLE {} PASSWORD {}").format(role, password))
    return password
