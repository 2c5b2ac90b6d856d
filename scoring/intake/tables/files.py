"""Which files to import, into which tables, and how to read them."""

from dataclasses import dataclass
from pathlib import Path

from scoring.contract.cells.values import Style
from scoring.contract.sources import SOURCES, Source
from scoring.errors import NightroundsError

ENDINGS = ("csv", "csv.gz", "tsv", "tsv.gz", "xlsx", "parquet")
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".bz2", ".xz", ".zst")

_NAMING = (
    f"Name each file after its table ({', '.join(SOURCES)}), ending in "
    f"{', '.join('.' + ending for ending in ENDINGS)}, or name the table with --table."
)


@dataclass(frozen=True)
class ImportOptions:
    # For every file named, whatever it is called.
    table: str | None = None
    encoding: str | None = None
    # How to read what could be meant in two ways.
    dates: Style | None = None
    decimal: Style | None = None


@dataclass(frozen=True)
class SourceFile:
    path: Path
    source: Source
    options: ImportOptions

    @property
    def form(self) -> str:
        ending = self.path.suffix.lower().removeprefix(".")
        return ending if ending in ("xlsx", "parquet") else "text"

    def place(self, line: int) -> str:
        return f"{self.path}, {'line' if self.form == 'text' else 'row'} {line}"


def find_files(paths: list[Path], options: ImportOptions) -> tuple[list[SourceFile], list[Path]]:
    """The files to import, patients first, and the other entries of the folders named."""
    if options.table and options.table not in SOURCES:
        raise NightroundsError(
            f"There is no table {options.table}. Choose from {', '.join(SOURCES)}."
        )
    sources: dict[Path, Source | None] = {}
    for path in paths:
        try:
            if path.is_dir():
                entries = {
                    entry: _source_of(entry, options.table) for entry in sorted(path.iterdir())
                }
                if not any(entries.values()):
                    if archives := list(filter(is_archive, entries)):
                        raise packed(archives[0])
                    raise NightroundsError(f"{path} holds no file to import. {_NAMING}")
                sources |= entries
            elif not path.exists():
                raise NightroundsError(f"{path} does not exist. Check the path.")
            elif is_archive(path):
                raise packed(path)
            elif path.suffix.lower() in (".xls", ".ods", ".numbers"):
                raise NightroundsError(
                    f"{path} is in a format that is not read. Save it as .xlsx or CSV."
                )
            elif source := SOURCES.get(options.table or path.name.lower().partition(".")[0]):
                sources[path] = source
            else:
                raise NightroundsError(f"Cannot tell which table {path} is for. {_NAMING}")
        except OSError as error:
            raise unreadable(path, error) from None
    order = list(SOURCES.values())
    files = [SourceFile(path, source, options) for path, source in sources.items() if source]
    skipped = [path for path, source in sources.items() if not source]
    return sorted(files, key=lambda file: order.index(file.source)), skipped


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVES)


def packed(path: Path) -> NightroundsError:
    return NightroundsError(f"{path} is an archive. Unpack it, and import the files in it.")


def unreadable(path: Path, error: OSError) -> NightroundsError:
    return NightroundsError(f"Cannot read {path}: {error.strerror}. Check it and its permissions.")


def _source_of(path: Path, table: str | None) -> Source | None:
    name = path.name.lower()
    # Hidden files, and the lock files of an open workbook.
    if name.startswith((".", "~$")) or not name.endswith(tuple(f".{e}" for e in ENDINGS)):
        return None
    stem, _, ending = name.partition(".")
    return SOURCES[table] if table else SOURCES.get(stem) if ending in ENDINGS else None
