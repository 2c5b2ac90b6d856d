"""Choosing which version of a model scores."""

from sqlalchemy import Connection

from scoring.db import registry, results, runs
from scoring.models import MODELS


def activate(connection: Connection, name: str) -> registry.Version:
    """Make a version the active one. Current scores stand until the next run replaces them."""
    with connection.begin():
        model = MODELS[registry.find(connection, name).model]
        # A version that cannot be opened must fail now, and not in the night.
        registry.load(connection, model, name)
        if earlier := registry.active(connection, model):
            registry.mark_retired(connection, earlier.model_version)
        registry.mark_active(connection, name)
        return registry.find(connection, name)


def retire(connection: Connection, name: str) -> bool:
    """Retire a version, and tell whether it was the active one.

    If so, the model's scores are withdrawn: nothing would keep them up to date.
    """
    with connection.begin():
        model = MODELS[registry.find(connection, name).model]
    with runs.model_lock(connection, model.name), connection.begin():
        was_active = registry.find(connection, name).status == "active"
        registry.mark_retired(connection, name)
        if was_active:
            results.withdraw_all(connection, model)
    return was_active
