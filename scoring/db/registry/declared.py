"""The outcomes that the views know of."""

from sqlalchemy import Connection, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.model import Model
from scoring.db.schema import outcomes


def declare_outcomes(connection: Connection, model: Model) -> None:
    """So that a new outcome reaches the views without a migration."""
    rows = [(outcome, model.name, model.subjects.name) for outcome in model.outcome_names]
    connection.execute(insert(outcomes).values(rows).on_conflict_do_nothing())


def drop_other_outcomes(connection: Connection, model: Model) -> None:
    """Those that only earlier versions had, once no patient has a current score of them."""
    is_other = outcomes.c.outcome.not_in(model.outcome_names)
    connection.execute(outcomes.delete().where(outcomes.c.model == model.name, is_other))


def declared_outcomes(connection: Connection, *models: str) -> list[str]:
    """Every outcome of which these models may have current scores."""
    return list(connection.scalars(select(outcomes.c.outcome).where(outcomes.c.model.in_(models))))
