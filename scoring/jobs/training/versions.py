"""Choosing which version of a model scores, and moving versions between databases."""

import getpass
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.sources import NOTES
from scoring.db import registry
from scoring.db.results import runs, writing
from scoring.errors import NightroundsError
from scoring.evaluation.gate import withheld
from scoring.intake.version_file import read_version, write_version
from scoring.models import MODELS


def activate(connection: Connection, name: str) -> registry.Version:
    """Make a version the active one. Current scores stand until the next run replaces them."""
    with connection.begin():
        model = _model_of(connection, name)
        # A version that cannot be opened must fail now, and not in the night.
        card = registry.load(connection, model, name).card
        faults = withheld(card)
        # The notes model still has its extraction to offer.
        if len(faults) == len(card.metrics) and model.subjects != NOTES:
            listed = " ".join(f"For {outcome} it is {fault}." for outcome, fault in faults.items())
            raise NightroundsError(
                f"{name} was not activated. {listed} Train on more records, or recalibrate."
            )
        earlier = registry.active(connection, model)
        if earlier is None or earlier.model_version != name:
            if earlier:
                registry.set_status(connection, earlier.model_version, "retired", _user())
            registry.set_status(connection, name, "active", _user())
        return registry.find(connection, name)


def retire(connection: Connection, name: str) -> bool:
    """Retire a version, and tell whether it was the active one.

    If so, the model's scores are withdrawn: nothing would keep them up to date.
    """
    with connection.begin():
        model = _model_of(connection, name)
    with runs.job_lock(connection, model.name), connection.begin():
        was_active = registry.find(connection, name).status == "active"
        registry.set_status(connection, name, "retired", _user())
        if was_active:
            writing.withdraw_all(connection, model)
    return was_active


def export_version(connection: Connection, name: str, path: Path) -> None:
    with connection.begin():
        model, version = _model_of(connection, name), registry.find(connection, name)
        write_version(path, model, registry.load(connection, model, name), version.synthetic)


def import_version(connection: Connection, path: Path) -> registry.Version:
    """It becomes a candidate, under the next free name."""
    model, artifact, synthetic = read_version(path, MODELS)
    try:
        model.load(artifact)
    except Exception:
        raise NightroundsError(
            f"{path} holds no version that can be run. Export it again."
        ) from None
    with connection.begin():
        return registry.register(connection, model, artifact, synthetic)


def _model_of(connection: Connection, name: str) -> Model:
    return MODELS[registry.find(connection, name).model]


def _user() -> str:
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"
