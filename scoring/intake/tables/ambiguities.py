"""Cells that could mean two things, as 03/04/2020 and 1,234 can, and what settles them."""

from dataclasses import dataclass

from scoring.contract.cells.values import Style, read_cells
from scoring.contract.sources import Kind
from scoring.intake.tables.column_text import text_of
from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.formats import cells_of
from scoring.intake.tables.headers import Header


@dataclass(frozen=True)
class Ambiguity:
    # A file writes all its columns of these kinds in one of the two styles.
    kinds: tuple[Kind, ...]
    styles: tuple[Style, Style]
    # What is in doubt, and the option that settles it.
    question: str


DATE_ORDER = Ambiguity(
    ("date",),
    ("dmy", "mdy"),
    "the day or the month may come first. Say which with --dates dmy or --dates mdy",
)
DECIMAL_MARK = Ambiguity(
    ("number", "money"),
    ("point", "comma"),
    "its mark may be a decimal one or a thousands one. Say which is the "
    "decimal mark with --decimal point or --decimal comma",
)
AMBIGUITIES = {kind: one for one in (DATE_ORDER, DECIMAL_MARK) for kind in one.kinds}


def evident_style(file: SourceFile, header: Header, ambiguity: Ambiguity) -> Style | None:
    """The style that some value in the file must be in, as 25/04/2020 must, if only one."""
    columns = [
        column
        for column in file.source.columns
        if column.kind in ambiguity.kinds and column.name in header.places
    ]
    first, second = ambiguity.styles
    shown = set()
    for cells in cells_of(file):
        for column in columns:
            read = read_cells(column, text_of(file, header, column, cells.frame))
            if (read[first].is_not_null() & read[second].is_null()).any():
                shown.add(first)
            if (read[second].is_not_null() & read[first].is_null()).any():
                shown.add(second)
    return shown.pop() if len(shown) == 1 else None
