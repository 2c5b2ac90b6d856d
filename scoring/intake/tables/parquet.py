"""The cells of a Parquet file."""

from collections.abc import Iterator

import polars as pl

from scoring.errors import NightroundsError
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.parquet_pages import column_with_page_over
from scoring.intake.tables.rows import ROWS_PER_FRAME, TOO_LONG, Cells

# A page is unpacked whole. Most writers keep theirs near one megabyte.
MAX_PAGE_BYTES = 400_000_000


def parquet_cells(file: SourceFile) -> Iterator[Cells]:
    path = file.path
    # Opened first, since Polars words a missing permission like a damaged file.
    path.open("rb").close()
    try:
        scan = pl.scan_parquet(path.resolve(), glob=False, hive_partitioning=False)
        header = scan.collect_schema().names()
        if name := column_with_page_over(path, MAX_PAGE_BYTES):
            raise NightroundsError(
                f"{path}, column {name}: {TOO_LONG}, or a page holds over {MAX_PAGE_BYTES:,} "
                "bytes. Shorten the value, or export smaller row groups."
            )
        rows = scan.select(pl.len()).collect().item()
        numbered = scan.select(pl.nth(at).alias(str(at)) for at in range(len(header)))
        numbered = numbered.with_row_index("file_line", offset=1)
        yield Cells(header, numbered.clear().collect())
        for frame in numbered.collect_batches(chunk_size=ROWS_PER_FRAME):
            share_read = frame["file_line"][-1] / rows if frame.height else 1
            yield Cells(header, frame, share_read)
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError, ValueError):
        raise NightroundsError(f"{path} is not a readable Parquet file. Export it again.") from None
