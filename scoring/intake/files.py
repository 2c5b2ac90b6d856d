"""Which files to import, and into which tables."""

from dataclasses import dataclass
from pathlib import Path

from scoring.contract.sources import SOURCES, Source
from scoring.errors import NightroundsError

ENDINGS = ("csv", "csv.gz", "parquet")

_NAMING = (
    f"Name each file after its table ({', '.join(SOURCES)}), "
    f"ending in {' or '.join('.' + ending for ending in ENDINGS)}."
)


@dataclass(frozen=True)
class SourceFile:
    path: Path
    source: Source

    @property
    def is_parquet(self) -> bool:
        return self.path.suffix.lower() == ".parquet"

    def place(self, line: int) -> str:
        return f"{self.path}, {'row' if self.is_parquet else 'line'} {line}"


def find_files(paths: list[Path]) -> tuple[list[SourceFile], list[Path]]:
    """The files to import, patients first, and the other entries of the folders named."""
    files, skipped = [], []
    for path in paths:
        try:
            if path.is_dir():
                entries = {entry: _source_of(entry) for entry in sorted(path.iterdir())}
                if not any(entries.values()):
                    raise NightroundsError(f"{path} holds no file to import. {_NAMING}")
                files += [SourceFile(entry, source) for entry, source in entries.items() if source]
                skipped += [entry for entry, source in entries.items() if not source]
            elif not path.exists():
                raise NightroundsError(f"{path} does not exist. Check the path.")
            elif source := _source_of(path):
                files.append(SourceFile(path, source))
            else:
                raise NightroundsError(f"Cannot tell which table {path} is for. {_NAMING}")
        except OSError as error:
            raise unreadable(path, error) from None
    order = list(SOURCES.values())
    return sorted(dict.fromkeys(files), key=lambda file: order.index(file.source)), skipped


def unreadable(path: Path, error: OSError) -> NightroundsError:
    return NightroundsError(f"Cannot read {path}: {error.strerror}. Check it and its permissions.")


def _source_of(path: Path) -> Source | None:
    table, _, ending = path.name.lower().partition(".")
    return SOURCES.get(table) if ending in ENDINGS else None
