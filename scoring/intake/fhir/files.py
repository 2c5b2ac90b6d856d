"""Which of the files named are FHIR, and the order in which to read them."""

from contextlib import closing
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from scoring.intake.fhir.resources import RANKS
from scoring.intake.fhir.texts import pieces_of, type_if_whole
from scoring.intake.tables.files import FHIR_ENDINGS, unreadable

# A manifest or a log has no resourceType in any of its lines. These are enough to tell.
_LINES_TO_TELL = 20
# Where the clients of bulk exports put the lists of deleted resources.
_SUBFOLDER = "deleted"


@dataclass(frozen=True)
class Found:
    # In the order to read them.
    files: list[Path]
    # These, and the subfolders that hold any. What is left may be files of tables.
    taken: set[Path]


def find_fhir(paths: list[Path]) -> Found:
    """Folders keep the order given, since a later export updates an earlier one.

    Within a folder, what is referred to comes first, which saves reading anything twice.
    """
    by_folder: dict[Path, dict[Path, int]] = {}
    for path in paths:
        for file in _candidates(path):
            kind = _first_type(file)
            if kind is not None:
                # Bundles, and the types that we skip, come last.
                by_folder.setdefault(file.parent, {})[file] = RANKS.get(kind, len(RANKS))
    files = [file for ranks in by_folder.values() for file in sorted(ranks, key=ranks.__getitem__)]
    subfolders = {folder for folder in by_folder if folder.parent in paths and folder not in paths}
    return Found(files, {*files, *subfolders})


def _candidates(path: Path) -> list[Path]:
    try:
        entries = [path]
        if path.is_dir():
            entries = [*sorted(path.iterdir()), *sorted(path.glob(f"{_SUBFOLDER}/*"))]
        named = (one for one in entries if one.name.lower().endswith(FHIR_ENDINGS))
        return [one for one in named if one.is_file() and (one == path or one.name[0] != ".")]
    except OSError as error:
        raise unreadable(path, error) from None


def _first_type(path: Path) -> str | None:
    """None if the file is of another kind. Empty if it has no text, or is broken FHIR."""
    is_empty = True
    with closing(pieces_of(path)) as pieces:
        texts = chain.from_iterable(piece.texts() for piece in pieces)
        for _, text in islice(texts, _LINES_TO_TELL):
            is_empty = False
            kind = type_if_whole(text)
            if kind:
                return kind
            if kind is None:
                is_plain_json = path.name.lower().endswith((".json", ".json.gz"))
                return None if is_plain_json and b"resourceType" not in text else ""
    return "" if is_empty else None
