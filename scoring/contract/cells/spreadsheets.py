"""A spreadsheet would run a CSV cell that starts like a formula, so such text gets a leading '."""

FORMULA_STARTS = "=+-@\t\r"


def as_text(cell: str | None) -> str | None:
    return f"'{cell}" if cell and cell[0] in FORMULA_STARTS else cell
