"""`import`, for Tuva's input layer. Its files are staged as they are, and converted in Postgres."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.sources import SOURCES
from scoring.contract.tuva import FROM_TUVA
from scoring.db.sources import staging
from scoring.db.sources.standards import tuva
from scoring.intake.tables.files import SourceFile


def store_tuva(
    connection: Connection, staged: Mapping[SourceFile, staging.Staged], notices: list[str]
) -> dict[SourceFile, staging.Written]:
    """The files of one table are converted together, as a person or a claim may span several."""
    written = {}
    for name, tables in FROM_TUVA.items():
        for table in tables:
            files = [file for file in staged if file.source == table]
            if not files:
                continue
            converted = tuva.convert(connection, [staged[file] for file in files], SOURCES[name])
            whole = replace(files[0], path=_one_path(files), source=SOURCES[name])
            written[whole] = staging.upsert(connection, converted.staged)
            notices += _notices(whole, converted)
    return written


def _one_path(files: list[SourceFile]) -> Path:
    """The file itself, or the folder of several."""
    if len(files) == 1:
        return files[0].path
    return Path(os.path.commonpath([file.path.absolute() for file in files]))


def _notices(file: SourceFile, converted: tuva.Converted) -> Iterator[str]:
    if converted.undated:
        yield (
            f"Rows of {file.path} with no date to start from: {converted.undated:,}. "
            f"They were left out of {file.source.name}."
        )
    if converted.repeated_totals:
        yield (
            f"Lines of {file.path} that repeat their claim's total as their own amount: "
            f"{converted.repeated_totals:,}. Each total was counted once."
        )
