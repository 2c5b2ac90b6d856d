"""Which files to import, into which tables, and how to read them."""

from collections.abc import Mapping, Set
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal, Self

from scoring.contract.cells.values import Style
from scoring.contract.site import NO_MAPPING, SiteMapping
from scoring.contract.sources import EHR_TABLES, Source
from scoring.contract.tuva import PERSON_ID, TUVA_TABLES
from scoring.errors import NightroundsError

_TABLES = EHR_TABLES | TUVA_TABLES
ENDINGS = ("csv", "csv.gz", "tsv", "tsv.gz", "xlsx", "parquet")
FHIR_ENDINGS = tuple(f".{name}{gz}" for name in ("ndjson", "jsonl", "json") for gz in ("", ".gz"))
_ARCHIVES = (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz", ".bz2", ".xz", ".zst")
_OTHER_SPREADSHEETS = (".xls", ".ods", ".numbers")

_NAMING = (
    f"Name each file after its table ({', '.join(_TABLES)}), ending in "
    f"{', '.join('.' + ending for ending in ENDINGS)}, or name the table with --table. "
    "FHIR files end in .ndjson or .json."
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
    mapping: SiteMapping = field(default=NO_MAPPING, compare=False)

    def mapped(self, by_source: Mapping[Any, SiteMapping]) -> Self:
        """With the site's mapping for its source. Tuva's tables have their own names."""
        if self.source.name in TUVA_TABLES:
            return replace(self, mapping=PERSON_ID)
        mapping = by_source.get(self.source.name, self.mapping)
        if fault := mapping.fault_for(self.source):
            raise NightroundsError(f"[sources.{self.source.name}] in the settings {fault}.")
        return replace(self, mapping=mapping)

    @property
    def form(self) -> Literal["xlsx", "parquet", "text"]:
        match self.path.suffix.lower():
            case ".xlsx":
                return "xlsx"
            case ".parquet":
                return "parquet"
        return "text"

    def place(self, line: int) -> str:
        unit = "line" if self.form == "text" else "row"
        return f"{self.path}, {unit} {line}"


def find_files(
    paths: list[Path], options: ImportOptions, taken: Set[Path] = frozenset()
) -> tuple[list[SourceFile], list[Path]]:
    """The files to import, patients first, and the other entries of the folders named.

    Those that are `taken` are FHIR's.
    """
    if options.table and options.table not in _TABLES:
        raise NightroundsError(
            f"There is no table {options.table}. Choose from {', '.join(_TABLES)}."
        )
    sources: dict[Path, Source | None] = {}
    for path in paths:
        try:
            if path.is_dir():
                sources |= _sources_in_folder(path, options.table, taken)
            elif path not in taken:
                sources[path] = _source_of_named_file(path, options.table)
        except OSError as error:
            raise unreadable(path, error) from None
    order = list(_TABLES.values())
    files = [SourceFile(path, source, options) for path, source in sources.items() if source]
    skipped = [path for path, source in sources.items() if not source]
    return sorted(files, key=lambda file: order.index(file.source)), skipped


def is_archive(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVES)


def packed(path: Path) -> NightroundsError:
    return NightroundsError(f"{path} is an archive. Unpack it, and import the files in it.")


def unreadable(path: Path, error: OSError) -> NightroundsError:
    return NightroundsError(f"Cannot read {path}: {error.strerror}. Check it and its permissions.")


def _sources_in_folder(
    folder: Path, table: str | None, taken: Set[Path]
) -> dict[Path, Source | None]:
    entries = {entry: _source_of_entry(entry, table) for entry in sorted(folder.iterdir())}
    if any(entries.values()) or taken & entries.keys():
        return {entry: source for entry, source in entries.items() if entry not in taken}
    if archives := [entry for entry in entries if is_archive(entry)]:
        raise packed(archives[0])
    raise NightroundsError(f"{folder} holds no file to import. {_NAMING}")


def _source_of_entry(path: Path, table: str | None) -> Source | None:
    """None if a folder's entry is to be skipped."""
    name = path.name.lower()
    # Hidden files, and the lock files of an open workbook.
    if name.startswith((".", "~$")):
        return None
    for ending in ENDINGS:
        if name.endswith(f".{ending}"):
            return _TABLES.get(table or name.removesuffix(f".{ending}"))
    return None


def _source_of_named_file(path: Path, table: str | None) -> Source:
    if not path.exists():
        raise NightroundsError(f"{path} does not exist. Check the path.")
    if is_archive(path):
        raise packed(path)
    if path.name.lower().endswith(FHIR_ENDINGS):
        raise NightroundsError(f"{path} is not FHIR, which is JSON objects with a resourceType.")
    if path.suffix.lower() in _OTHER_SPREADSHEETS:
        raise NightroundsError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    stem, _, _ = path.name.lower().partition(".")
    if source := _TABLES.get(table or stem):
        return source
    raise NightroundsError(f"Cannot tell which table {path} is for. {_NAMING}")
