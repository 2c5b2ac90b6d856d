"""A query's answer on standard output, a part at a time."""

import sys
from itertools import chain

import polars as pl

from scoring.cli.terminal import CONTROL_CODES, show_table
from scoring.contract.cells.spreadsheets import as_text
from scoring.db.reporting.readonly import Answer

# Rich folds a table to fit the terminal, at about a millisecond a row.
_FOLDED_ROWS = 200
# A longer value is shown whole, and does not widen its column.
_WIDEST = 80


def show_csv(answer: Answer) -> None:
    places = [str(at) for at in range(len(answer.columns))]
    header = pl.DataFrame([answer.columns], places, orient="row")
    _write_csv(header, places)
    texts = [place for place, numeric in zip(places, answer.numeric, strict=True) if not numeric]
    for part in answer.parts:
        _write_csv(part, texts)


def _write_csv(part: pl.DataFrame, texts: list[str]) -> None:
    safe = as_text(part, texts)
    # An empty line would be no row to most readers.
    sys.stdout.write(
        safe.write_csv(include_header=False, null_value="" if part.width > 1 else '""')
    )


def show_answer(answer: Answer) -> None:
    """A long answer has a line for each row, and columns as wide as any value so far."""
    first = next(answer.parts)
    if first.height <= _FOLDED_ROWS:
        show_table(answer.columns, first.rows(), answer.numeric)
        return
    header = pl.DataFrame([answer.columns], first.columns, orient="row")
    widths = _widths(pl.concat([header, first]), [0] * first.width)
    _write_lines(header, widths, answer.numeric)
    sys.stdout.write("─" * (sum(widths) + 2 * (first.width - 1)) + "\n")
    for part in chain([first], answer.parts):
        widths = _widths(part, widths)
        _write_lines(part, widths, answer.numeric)


def _widths(part: pl.DataFrame, so_far: list[int]) -> list[int]:
    longest = part.select(pl.all().str.len_chars().max().fill_null(0)).row(0)
    return [max(width, min(now, _WIDEST)) for width, now in zip(so_far, longest, strict=True)]


def _write_lines(part: pl.DataFrame, widths: list[int], numeric: list[bool]) -> None:
    cells = []
    for name, width, is_number in zip(part.columns, widths, numeric, strict=True):
        text = pl.col(name).fill_null("").str
        cells.append(text.pad_start(width) if is_number else text.pad_end(width))
    line = pl.concat_str(cells, separator="  ").str.strip_chars_end(" ")
    plain = line.str.replace_all(r"\r?\n", "↵").str.replace_all(CONTROL_CODES.pattern, "\ufffd")
    sys.stdout.write(part.select(plain.str.join("\n")).item() + "\n")
