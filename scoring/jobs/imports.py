"""`import`: files into the source tables, all of them or none."""

from collections import Counter
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.progress import Progress, silent
from scoring.contract.sources import HOLDS, Source
from scoring.contract.tuva import ELIGIBILITY, TUVA_TABLES
from scoring.db import bulk, holds
from scoring.db.demo import is_demo, lock_for_loading
from scoring.db.schema import source_tables
from scoring.db.sources import sources_in_use, staging
from scoring.db.sources.snapshot import count_orphans
from scoring.errors import NightroundsError
from scoring.intake.fhir.files import find_fhir
from scoring.intake.tables.files import ImportOptions, SourceFile, find_files, is_archive
from scoring.intake.tables.reader import TableReader
from scoring.jobs.fhir.importing import import_fhir
from scoring.jobs.tuva import store_tuva
from scoring.settings import Settings

CLEAN_DATABASE = (
    "point NIGHTROUNDS_HOME at a new folder, or NIGHTROUNDS_DATABASE_URL at an empty database"
)


@dataclass
class Imported:
    files: dict[SourceFile, staging.Written] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)


def import_files(
    connection: Connection,
    settings: Settings,
    paths: list[Path],
    options: ImportOptions,
    progress: Progress = silent,
) -> Imported:
    fhir = find_fhir(paths)
    files, skipped = find_files(paths, options, fhir.taken)
    files = [file.mapped(settings.sources) for file in files]
    imported = Imported(notices=[_why_skipped(path) for path in skipped])
    files_by_source = Counter(file.source for file in files)
    staged: dict[SourceFile, staging.Staged] = {}
    with connection.begin():
        lock_for_loading(connection)
        # Holds are no records of the hospital's, and their writer may read nothing else.
        if fhir.files or set(files_by_source) != {HOLDS}:
            sources_in_use.require_same(connection, settings)
            _refuse_a_demo(connection)
        for number, file in enumerate(files):
            reader = TableReader(file)
            is_tuvas = file.source.name in TUVA_TABLES
            if reader.header.unknown and not is_tuvas:
                names = ", ".join(reader.header.unknown)
                imported.notices.append(f"Ignored unknown columns in {file.path}: {names}.")
            alone = files_by_source[file.source] == 1
            reading = partial(progress, f"Reading {file.path.name}")
            # Appending is the short cut. It gives up if a key is taken.
            written = None
            if alone and not is_tuvas:
                frames = reader.frames(reading)
                written = staging.append(connection, file.source, reader.columns, frames)
            if not written:
                frames = reader.frames(reading)
                staged[file] = staging.stage(
                    connection, number, file.source, reader.columns, frames
                )
                _refuse_clashes(connection, file, staged)
            if not is_tuvas:
                imported.files[file] = written or staging.upsert(connection, staged[file])
            imported.notices += reader.notices()
        imported.files |= store_tuva(connection, staged, imported.notices)
        if fhir.files:
            imported.files |= import_fhir(
                connection, settings, fhir.files, options, progress, imported.notices
            )
        for source in dict.fromkeys(file.source for file in imported.files):
            bulk.analyze(connection, source_tables[source.name])
            imported.notices += _notices(connection, settings, source)
    return imported


def _refuse_a_demo(connection: Connection) -> None:
    if is_demo(connection):
        raise NightroundsError(
            "This database holds the demo's synthetic hospital, and real records must not "
            f"mix with it. To start a clean one, {CLEAN_DATABASE}."
        )


def _why_skipped(path: Path) -> str:
    cause = "an archive, which must be unpacked first" if is_archive(path) else "not a source file"
    return f"Skipped {path}: {cause}."


def _notices(connection: Connection, settings: Settings, source: Source) -> list[str]:
    if source == HOLDS:
        strays = holds.count_of_unknown_patients(connection)
        return [f"Holds that match no patient's id: {strays:,}."] if strays else []
    if settings.reads_in_place(source.name):
        return [f"The settings name another source for {source.name}, so these rows are not read."]
    if settings.source_database_url:
        return [f"These rows are read only while the source database has no ehr.{source.name}."]
    if source.names_a_patient and not settings.reads_in_place("patients"):
        rows = source_tables[source.name]
        patients = source_tables["patients"]
        if orphans := count_orphans(connection, rows, patients):
            return [
                f"Rows of {source.name} whose patient is not in patients: {orphans:,}. "
                "They are stored, and are scored once their patients are imported."
            ]
    return []


def _refuse_clashes(
    connection: Connection, file: SourceFile, staged: dict[SourceFile, staging.Staged]
) -> None:
    """Against the source's earlier files, and against the file itself."""
    for other, table in staged.items():
        # A person may be in two plans at once.
        if other.source != file.source or file.source == ELIGIBILITY:
            continue
        if lines := staging.find_clash(connection, table, staged[file]):
            other_line, line = lines
            raise NightroundsError(
                f"{file.place(line)} has the same {' and '.join(file.source.key)} as "
                f"{other.place(other_line)}, with different values. Keep the right one."
            )
