"""`extract`: one note through the active version, with nothing stored."""

from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import Results
from scoring.db import registry
from scoring.errors import NightroundsError
from scoring.models import MODELS
from scoring.models.notes.result_rows import MENTIONS, PASSAGES, result_rows
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import rules_of
from scoring.models.notes.text.unreadable import UNREADABLE
from scoring.settings import Settings


@dataclass(frozen=True)
class Extraction:
    # None if no version is active, and the lexicon alone was used.
    model_version: str | None
    cvd_probability: float | None
    mentions: list[dict[str, Any]]
    passages: list[dict[str, Any]]


def extract(connection: Connection, settings: Settings, text: str) -> Extraction:
    model = MODELS["notes"]
    note = pl.DataFrame({"note_id": "", "patient_id": "", "note_date": date.today(), "text": text})
    if reason := note.select(UNREADABLE).item():
        raise NightroundsError(f"There is nothing to read: {reason}.")
    with connection.begin():
        active = registry.active(connection, model)
        artifact = registry.load(connection, model, active.model_version) if active else None
    if artifact:
        made = model.load(artifact)({"notes": note})
    else:
        rules = rules_of(Lexicon.shipped(settings.training_options().lexicon))
        mentions = result_rows(rules(note["text"]), note, MENTIONS)
        made = Results(details={"mentions": mentions, "passages": PASSAGES.to_frame()})
    return Extraction(
        model_version=active.model_version if active else None,
        cvd_probability=made.scores["probability"].item() if active else None,
        mentions=made.details["mentions"].drop("note_id", "patient_id").to_dicts(),
        passages=made.details["passages"].drop("note_id", "patient_id").to_dicts(),
    )
