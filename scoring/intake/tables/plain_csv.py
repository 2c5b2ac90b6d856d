"""A short cut for CSV text with no fault in it.

Polars parses faster than Python's reader, but it fills a short row with nulls and cannot name the
line of a fault. So it gets only text that a pattern has found to be whole rows. Without this
file, `import` of a million claim lines takes 38% longer.
"""

import polars as pl

# The pattern grows with the width, so a wider file goes to the careful reader.
_MAX_WIDTH = 100


def plain_rows(block: str, delimiter: str, width: int, first_line: int) -> pl.DataFrame | None:
    """The cells with their `file_line`, or None if the block needs the careful reader."""
    mark = f"\\x{ord(delimiter):02x}"
    cell = rf'(?:[^"\r\n{mark}]*|"(?:[^"\r]|""|\r\n)*")'
    whole = rf"\A(?:{cell}(?:{mark}{cell}){{{width - 1}}}\r?\n)+\z"
    try:
        rows = block.encode()
    except UnicodeError:
        return None
    if not 1 < width <= _MAX_WIDTH:
        return None
    if not pl.Series([rows]).cast(pl.String).str.contains(whole).item():
        return None
    names = [str(at) for at in range(width)]
    frame = pl.read_csv(
        f"{delimiter.join(names)}\n".encode() + rows,
        separator=delimiter,
        schema=dict.fromkeys(names, pl.String),
        empty_string_is_null=False,
    )
    numbers = pl.int_range(pl.len()) + first_line
    if block.count("\n") > frame.height:
        # A line break inside a cell moves every later row down.
        breaks = pl.sum_horizontal(pl.all().str.count_matches("\n", literal=True))
        numbers += breaks.cum_sum() - breaks
    return frame.with_columns(file_line=numbers).rechunk()
