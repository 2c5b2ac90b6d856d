"""The rulers, row counts and totals that SQL clients and spreadsheets print among the records."""

import re
from collections.abc import Iterable

import polars as pl

from scoring.intake.tables.files import SourceFile
from scoring.intake.tables.headers import read_header

_RULER = r"[-=+_|:*\s─-╿]+"
_ROW_COUNTS = (
    # psql and sqlcmd, in any language: (2 rows), (2 rows affected), (2 行记录)
    r"\(\d+ [^\t]+\)",
    # MySQL and SQL*Plus
    r"(?:\d+|no) rows? (?:in set|selected|affected).*",
    r"empty set.*",
    r"(?:time|completion time|elapsed): \d.*",
)
_TOTAL_WORDS = "(?:sub-?)?totals?|sum|count|average|合计|总计|小计"
# Total, Grand Total, North Count or Total: 12, and then nothing but sums.
_TOTAL = rf"(?:[^\t]+ )?(?:{_TOTAL_WORDS})(?:[:： ][^\t]*)?(?:\t[-\d.,%$€£¥() ]*)*"
# For a row's trimmed cells, joined by tabs.
_FOOTER = re.compile("|".join((_RULER, *_ROW_COUNTS, _TOTAL)), re.IGNORECASE)
# A label has no digit, or else a space or a colon. Few ids are like that.
_LIKE_A_LABEL = r"^[^0-9]*$|[ :：]"


def is_footer(row: Iterable[str]) -> bool:
    """
    >>> is_footer(["(2 rows)"]), is_footer(["Grand Total", "", "12.5"]), is_footer(["p1", "F"])
    (True, True, False)
    """
    return bool(_FOOTER.fullmatch("\t".join(cell.strip() for cell in row).strip()))


def find_footers(file: SourceFile, header: list[str], rows: pl.DataFrame) -> list[int]:
    """Their lines. A row with a plain key and all its required values is always a record."""
    source = file.source
    places = read_header(source, header, file.mapping).places
    if not set(source.required) <= set(places):
        return []
    key = pl.nth(places.get(source.key[0], places[source.required[0]])[0])
    odd_key = key.str.strip_chars().str.contains(_LIKE_A_LABEL)
    lacking = [pl.nth(places[name][0]) == "" for name in source.required]
    doubtful = rows.filter(pl.any_horizontal(odd_key, *lacking))
    return [line for *cells, line in doubtful.iter_rows() if is_footer(cells)]
