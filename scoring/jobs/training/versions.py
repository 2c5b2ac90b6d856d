"""Choosing which version of a model scores, and moving versions between databases."""

import getpass
from contextlib import suppress
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.db import registry
from scoring.db.results import runs, shadow_scores, writing
from scoring.errors import NightroundsError
from scoring.evaluation.gate import withheld
from scoring.intake.version_file import read_version, write_version
from scoring.models import MODELS


def activate(connection: Connection, name: str) -> registry.Version:
    """Make a version the active one. Current scores stand until the next run replaces them."""
    with connection.begin():
        model = model_of(connection, name)
        # A version that cannot be opened must fail now, and not in the night.
        card = registry.load(connection, model, name).card
        faults = withheld(card)
        serves_no_score = len(faults) == len(card.scored_outcomes)
        # A model that declares detail tables, such as mentions, has those to offer all the same.
        if serves_no_score and not model.details:
            listed = " ".join(f"For {outcome} it is {fault}." for outcome, fault in faults.items())
            raise NightroundsError(
                f"{name} was not activated. {listed} Train on more records, or recalibrate."
            )
        earlier = registry.active_name(connection, model)
        if earlier != name:
            if earlier:
                registry.set_status(connection, earlier, "retired", _user())
            registry.set_status(connection, name, "active", _user())
            shadow_scores.stop(connection, name)
            registry.declare_outcomes(connection, model.for_options(card.options))
        return registry.version(connection, model, name)


def retire(connection: Connection, name: str) -> bool:
    """Retire a version, and tell whether it was the active one.

    If so, the model's scores are withdrawn: nothing would keep them up to date.
    """
    with connection.begin():
        model = model_of(connection, name)
    with runs.job_lock(connection, model.name), connection.begin():
        was_active = registry.find(connection, name).status == "active"
        registry.set_status(connection, name, "retired", _user())
        shadow_scores.stop(connection, name)
        if was_active:
            writing.withdraw_all(connection, model)
    return was_active


def shadow(connection: Connection, name: str) -> None:
    """Start a silent trial: from the next run on, the version scores into shadow_risk."""
    with connection.begin():
        registry.load(connection, model_of(connection, name), name)
        if registry.find(connection, name).status == "active":
            raise NightroundsError(f"{name} is active, so its scores are in current_risk already.")
        if shadow_scores.start(connection, name):
            registry.record_event(connection, name, "shadowed", _user())


def stop_shadow(connection: Connection, name: str) -> None:
    with connection.begin():
        registry.find(connection, name)
        if not shadow_scores.stop(connection, name):
            raise NightroundsError(f"{name} is not on a silent trial.")
        registry.record_event(connection, name, "no longer shadowed", _user())


def export_version(connection: Connection, name: str, path: Path) -> None:
    with connection.begin():
        model = model_of(connection, name)
        synthetic = registry.find(connection, name).synthetic
        artifact = registry.load(connection, model, name)
    write_version(path, model, model.with_ages_in_whole_years(artifact), synthetic)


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


def model_of(connection: Connection, name: str) -> Model:
    model = registry.find(connection, name).model
    if model not in MODELS:
        raise NightroundsError(f"{name} is of the {model} model, which this release does not have.")
    return MODELS[model]


def _user() -> str:
    # A container's user may have no name.
    with suppress(KeyError, OSError):
        return getpass.getuser()
    return "unknown"
