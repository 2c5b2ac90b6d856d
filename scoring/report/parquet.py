"""Rows into a Parquet file."""

import os
import re
from collections.abc import Iterable
from io import BytesIO
from pathlib import Path

import polars as pl


def write_parquet(path: Path, parts: Iterable[pl.DataFrame]) -> None:
    spilled = spill(path.parent, parts)
    try:
        pl.scan_parquet(spilled, glob=False).sink_parquet(path)
    except pl.exceptions.ComputeError as error:
        # Polars gives the system's error as text alone.
        if found := re.search(r"os error (\d+)", str(error)):
            number = int(found[1])
            raise OSError(number, os.strerror(number)) from None
        raise


def spill(folder: Path, parts: Iterable[pl.DataFrame]) -> list[Path]:
    """Each part in a file of its own, so that all can be seen without being in memory."""
    spilled = []
    for number, part in enumerate(parts):
        packed = BytesIO()
        part.write_parquet(packed, compression="lz4")
        path = folder / f"part-{number}"
        path.write_bytes(packed.getbuffer())
        spilled.append(path)
    return spilled
