"""A file's cells in any format, a bounded frame at a time, each row with its line number."""

from collections.abc import Iterator

from scoring.intake.tables.delimited import delimited_cells
from scoring.intake.tables.files import SourceFile, unreadable
from scoring.intake.tables.parquet import parquet_cells
from scoring.intake.tables.rows import Cells


def cells_of(file: SourceFile) -> Iterator[Cells]:
    """The first frame is empty: a wrong header explains most faults in the rows."""
    try:
        if file.form == "xlsx":
            # openpyxl is slow to load.
            from scoring.intake.tables.workbooks import workbook_cells

            yield from workbook_cells(file)
        elif file.form == "parquet":
            yield from parquet_cells(file)
        else:
            yield from delimited_cells(file)
    except OSError as error:
        raise unreadable(file.path, error) from None
