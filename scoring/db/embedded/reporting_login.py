"""A login for a reporting tool, on the embedded server."""

from sqlalchemy import Connection

from scoring.db.connection import driver
from scoring.db.embedded.logins import renew_login
from scoring.db.files import query

NAME = "nightrounds_reader"


def admit_reader(connection: Connection) -> str:
    """Make it an analyst, and give its new password."""
    driver(connection).execute(query("roles"))
    return renew_login(connection, NAME, "IN ROLE nightrounds_analyst")
