"""The correction loop: notes out to brat files, and corrected mentions back in."""

from pathlib import Path

import polars as pl
from pydantic import TypeAdapter
from sqlalchemy import Connection

from scoring.contract.vocabulary.factors import Span, checksum
from scoring.db import corrections, registry
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.errors import NightroundsError
from scoring.intake import brat
from scoring.models import MODELS
from scoring.models.notes.corrections.annotations import as_spans
from scoring.models.notes.corrections.doubt import most_doubtful
from scoring.models.notes.extractor_training import MAX_CHARACTERS_PER_NOTE
from scoring.models.notes.scorer import Scorer
from scoring.models.notes.text.unreadable import UNREADABLE
from scoring.settings import Settings

_SPANS = TypeAdapter(list[Span])
# The most doubtful notes are picked from so many, by the start of each. These bound the memory.
CANDIDATES = 3000
_NOTES_AT_ONCE = 200


def export_notes(
    connection: Connection,
    settings: Settings,
    folder: Path,
    count: int,
    ids: list[str],
    at_random: bool = False,
) -> int:
    """Each note comes with its earlier correction, or else the active version's mentions."""
    model = MODELS["notes"]
    with connection.begin():
        artifact = registry.load(connection, model, registry.require_active(connection, model))
        chosen = ids or corrections.sample(connection, max(count, CANDIDATES))
    scorer = Scorer(artifact, "cpu")
    if not ids:
        candidates = _readable_starts(connection, settings, chosen)
        if not at_random and candidates.height > count:
            extracted = scorer.extract(candidates["text"])
            candidates = most_doubtful(candidates, extracted, scorer.extract.rules)
        chosen = candidates["note_id"].head(count).to_list()
    with connection.begin():
        earlier = corrections.stored(connection, chosen)
    notes = _read(connection, settings, chosen)
    if missing := set(ids) - set(notes["note_id"]):
        raise NightroundsError(f"{len(missing)} of the named notes are not in the source.")
    if notes.is_empty():
        raise NightroundsError("No scored note is left to correct. Try `nightrounds run notes`.")
    mentions = as_spans(scorer({"notes": notes}).details["mentions"])
    files = brat.configuration()
    for note_id, text in notes["note_id", "text"].iter_rows():
        stored = earlier.get((note_id, checksum(text)))
        if stored:
            spans = _SPANS.validate_json(stored)
        else:
            spans = _SPANS.validate_python(mentions.filter(note_id=note_id).to_dicts())
        files |= brat.files_of(note_id, text, spans)
    _write_privately(folder, files)
    return notes.height


def import_notes(connection: Connection, settings: Settings, folder: Path) -> tuple[int, int]:
    """How many notes and mentions were stored."""
    paths = {brat.note_id_of(path): path for path in sorted(folder.glob("[!.]*.ann"))}
    if not paths:
        raise NightroundsError(f"There are no .ann files in {folder}.")
    notes = _read(connection, settings, list(paths))
    if missing := sorted(set(paths) - set(notes["note_id"])):
        raise NightroundsError(f"{paths[missing[0]]} is named after no note in the source.")
    spans = [brat.read_spans(paths[name], text) for name, text in notes["note_id", "text"].rows()]
    rows = notes.with_columns(
        checksum=pl.Series(map(checksum, notes["text"])),
        spans=pl.Series(_SPANS.dump_json(one).decode() for one in spans),
    )
    with connection.begin():
        corrections.store(connection, rows)
    return notes.height, sum(map(len, spans))


def _read(connection: Connection, settings: Settings, ids: list[str]) -> pl.DataFrame:
    model = MODELS["notes"]
    with snapshot(Relations(connection, settings), model.sources, settings.today()) as sources:
        return sources.batch(model, ids).records["notes"]


def _readable_starts(connection: Connection, settings: Settings, ids: list[str]) -> pl.DataFrame:
    """In the order of `ids`."""
    start = pl.col("text").str.head(MAX_CHARACTERS_PER_NOTE)
    starts = [
        _read(connection, settings, ids[at : at + _NOTES_AT_ONCE])
        .filter(UNREADABLE.is_null())
        .with_columns(start)
        .filter(UNREADABLE.is_null())
        for at in range(0, len(ids) + 1, _NOTES_AT_ONCE)
    ]
    order = pl.DataFrame({"note_id": ids}, {"note_id": pl.String})
    return order.join(pl.concat(starts), "note_id", maintain_order="left")


def _write_privately(folder: Path, files: dict[str, str]) -> None:
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        if any(folder.glob("*.ann")):
            raise NightroundsError(
                f"{folder} holds .ann files, which may be someone's work. Name a new folder."
            )
        for name, text in files.items():
            (folder / name).touch(mode=0o600)
            (folder / name).write_text(text, encoding="utf-8", newline="")
    except OSError as error:
        raise NightroundsError(f"{folder} cannot be written. {error.strerror}.") from None
