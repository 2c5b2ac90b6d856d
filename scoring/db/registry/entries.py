"""A stored version as a Python object, and why one cannot be used."""

import hashlib
import json
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Any, NamedTuple

from pydantic import ValidationError
from sqlalchemy import Row

from scoring.contract.model import Model
from scoring.contract.version import Card
from scoring.errors import NightroundsError


@dataclass(frozen=True)
class Entry:
    """What is known of any version, even one that cannot be opened."""

    model_version: str
    model: str
    status: str
    synthetic: bool
    trained_at: datetime


class Fault(NamedTuple):
    """Why a version cannot be used."""

    # For a list of versions, such as "damaged".
    label: str
    # For an error: the cause, and what to do.
    message: str


@dataclass(frozen=True)
class Version(Entry):
    """A version with a fault can still be listed, retired and replaced."""

    card_or_fault: Card | Fault

    @property
    def card(self) -> Card:
        if isinstance(self.card_or_fault, Fault):
            raise NightroundsError(self.card_or_fault.message)
        return self.card_or_fault


def version_of(row: Row[Any], model: Model | None) -> Version:
    entry = {field.name: getattr(row, field.name) for field in fields(Entry)}
    return Version(**entry, card_or_fault=_card_or_fault(row, model))


def _card_or_fault(row: Row[Any], model: Model | None) -> Card | Fault:
    if model is None:
        return Fault("unknown model", f"This release has no {row.model} model.")
    if not model.reads(row.format):
        return _other_format(row, model)
    if checksum_of(row.card, row.state, row.weights) != row.checksum:
        return damaged(row)
    try:
        return Card.model_validate(row.card)
    except ValidationError:
        return damaged(row)


def _other_format(row: Row[Any], model: Model) -> Fault:
    cause = (
        f"{row.model_version} has format {row.format}, "
        f"and this release reads format {model.format}."
    )
    if row.format > model.format:
        return Fault(f"newer format {row.format}", f"{cause} Upgrade Nightrounds, {_remedy(row)}")
    return Fault(f"old format {row.format}", f"{cause} Please {_remedy(row)}")


def damaged(row: Row[Any]) -> Fault:
    cause = f"{row.model_version} is damaged."
    return Fault("damaged", f"{cause} Restore it from a backup, {_remedy(row)}")


def _remedy(row: Row[Any]) -> str:
    return f"activate another version, or run `nightrounds train {row.model} --activate`."


def checksum_of(card: dict[str, Any], state: str, weights: bytes) -> str:
    """It covers the whole card, since the metrics decide what is served."""
    # jsonb reorders keys, may write 1.0 for 1, and has no negative zero.
    alike = json.loads(json.dumps(card), parse_int=float, parse_float=lambda n: float(n) + 0.0)
    return hashlib.sha256(
        (json.dumps(alike, sort_keys=True) + state).encode() + weights
    ).hexdigest()
