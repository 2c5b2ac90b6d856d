"""Changes of status, and the log of who made them."""

from datetime import datetime

from sqlalchemy import Connection, func, select, update
from sqlalchemy.dialects.postgresql import insert

from scoring.db.schema import activations
from scoring.db.schema import model_versions as table


def set_status(connection: Connection, name: str, status: str, user: str) -> None:
    """Make a version active or retired, and record who did."""
    since = {"activated_at": func.now()} if status == "active" else {}
    connection.execute(
        update(table).values(status=status, **since).where(table.c.model_version == name)
    )
    record_event(connection, name, "activated" if status == "active" else status, user)


def record_event(connection: Connection, name: str, action: str, user: str) -> None:
    by_whom = func.concat(f"{user} as ", func.session_user())
    connection.execute(
        insert(activations).values(model_version=name, action=action, by_whom=by_whom)
    )


def log(connection: Connection) -> list[tuple[datetime, str, str, str]]:
    columns = activations.c["at", "model_version", "action", "by_whom"]
    return [
        tuple(row) for row in connection.execute(select(*columns).order_by(activations.c.number))
    ]
