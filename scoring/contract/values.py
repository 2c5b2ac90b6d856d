"""Text turned into a column's values, for files and for a site's own tables. Nothing is guessed."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from scoring.contract.sources import CODE_PATTERN, Column, Kind

# How R, pandas, SQL exports and Excel write a missing value. In free text these are just text.
MISSING = ["", "na", "n/a", "nan", "null", "\\n", "#n/a"]

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_SHORT_CHOICES = {"sex": {"m": "male", "f": "female"}}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# What a spreadsheet leaves of a long number. The lost digits cannot be had back.
_ROUNDED = r"^(\d([.,]\d+)?[eE]\+\d+|\d{16,}\.0)$"
MAX_ID_CHARACTERS = 200

# The two ways in which a date, or a number, may be meant.
Style = Literal["dmy", "mdy", "point", "comma"]


@dataclass(frozen=True)
class Reading:
    # What the text means. Where that turns on a style, what it means in each.
    values: dict[Style | None, pl.Expr]
    # True where the cell is empty, so that a null value anywhere else is a fault.
    empty: pl.Expr
    expected: str


_CELL = pl.col("cell")
_DAY = _CELL.str.to_date("%Y-%m-%d", strict=False, cache=False)
_FLOAT = _CELL.cast(pl.Float64, strict=False)
_POINTLESS = pl.when(~_CELL.str.contains(".", literal=True)).then(_FLOAT)
# Most columns are written in one plain way throughout, which takes far less work to read.
_PLAIN: dict[Kind, tuple[str, dict[Style | None, pl.Expr]]] = {
    "id": (rf"[\w:/-]{{1,{MAX_ID_CHARACTERS}}}", {None: _CELL}),
    "codes": (r"[A-Z]?\d[\w.]{0,12}(?: [\w.]+)*", {None: _CELL.str.split(" ")}),
    "date": (r"[1-9]\d{3}-\d\d-\d\d", {"dmy": _DAY, "mdy": _DAY}),
    **dict.fromkeys(
        ("number", "money"),
        (r"-?\d{1,20}(?:\.\d{1,2}|\.\d{4,})?", {"point": _FLOAT, "comma": _POINTLESS}),
    ),
}


def read_column(column: Column, cell: pl.Expr) -> Reading:
    """`cell` is text, and empty rather than null."""
    # Quotes are left on by `a, "b"`, and by ="007", which keeps zeros in a spreadsheet.
    text = cell.str.strip_chars().str.replace(r'^=?"([^"]*)"$', "$1")
    word = text.str.to_lowercase()
    empty = word.is_in(MISSING)
    match column.kind:
        case "prose":
            return Reading({None: cell}, pl.lit(False), "text")
        case "text":
            return Reading({None: text}, text == "", "text")
        case "id":
            whole = ~text.str.contains(_ROUNDED) & (text.str.len_chars() <= MAX_ID_CHARACTERS)
            expected = f"an id of up to {MAX_ID_CHARACTERS} characters, not rounded like 4.5E+13"
            # pandas writes 123.0 when a column of whole numbers has a gap.
            plain = text.str.replace(r"^(\d{1,15})\.0$", "$1")
            return Reading({None: pl.when(whole).then(plain)}, text == "", expected)
        case "system":
            return Reading({None: word}, empty, "the name of a code system")
        case "codes":
            # Brackets and quotes are what Postgres, JSON and Python put around a list.
            bare = text.str.replace_all(r"""^[{\[]|[}\]]$|["']""", " ")
            listed = pl.when(text.str.contains(r"^(\{.*\}|\[.*\])$")).then(bare).otherwise(text)
            codes = pl.when(~text.str.contains(_ROUNDED)).then(listed.str.extract_all(CODE_PATTERN))
            expected = "codes separated by spaces, not rounded like 4.5E+13"
            return Reading({None: codes}, empty, expected)
        case "date":
            expected = "a date with a four-digit year, like 2020-03-04"
            return Reading({"dmy": _date(word, True), "mdy": _date(word, False)}, empty, expected)
        case "number" | "money":
            if column.kind == "money":
                word = word.str.replace_all(r"[$€£¥￥]", "").str.replace(r"^\((.*)\)$", "-$1")
            values = _number(word, ".", ","), _number(word, ",", ".")
            expected = "a number with no unit, like 1234.5"
            return Reading({"point": values[0], "comma": values[1]}, empty, expected)
        case "integer":
            number = text.cast(pl.Float64, strict=False)
            integer = pl.when(number == number.floor()).then(number.cast(pl.Int32, strict=False))
            return Reading({None: integer}, empty, "a whole number")
        case "flag":
            return Reading(
                {None: word.replace_strict(_FLAGS, default=None)}, empty, "true or false"
            )
        case "choice":
            spellings = {c: c for c in column.choices} | _SHORT_CHOICES.get(column.name, {})
            choice = word.str.replace_all(r"[ -]", "_").replace_strict(spellings, default=None)
            return Reading({None: choice}, empty, f"one of {', '.join(column.choices)}, or nothing")


def read_cells(column: Column, cells: pl.Series) -> pl.DataFrame:
    """`empty`, and the value in each style, for each cell. Each distinct text is read once."""
    frame = cells.fill_null("").to_frame("cell")

    def read(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
        values = {style or "value": value for style, value in reading.values.items()}
        return rows.with_columns(empty=reading.empty, **values).drop("cell")

    pattern, plainly = _PLAIN.get(column.kind, ("", {}))
    if plainly and frame["cell"].str.contains(f"(?-u)^(?:{pattern})?$").all():
        return read(frame, Reading(plainly, _CELL == "", ""))
    if column.kind in ("prose", "id", "codes"):
        return read(frame, read_column(column, _CELL))
    distinct = frame.unique()
    places = frame["cell"].cast(pl.Enum(distinct["cell"])).to_physical()
    return read(distinct, read_column(column, _CELL))[places]


def _date(word: pl.Expr, day_first: bool) -> pl.Expr:
    """A time of day is dropped."""
    day = word.str.replace(r",?[ t]\d\d?:\d\d.*$", "").str.replace(r"(\d)(?:st|nd|rd|th)\b", "$1")
    day = day.str.replace(r"^(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? ", "")
    day = day.str.replace(r"^([a-z]{3})[a-z]*\.? (\d\d?),? (\d{4})$", "$2 $1 $3")
    day = day.str.replace(r"^(\d\d?)[- ]?([a-z]{3})[a-z]*\.?,?[- ]?(\d{4})$", "$3-$2-$1")
    day = day.str.replace_many(_MONTHS, [str(number) for number in range(1, 13)])
    day = day.str.replace(r"^((?:19|20)\d\d)(\d\d)(\d\d)$", "$1-$2-$3")
    day = day.str.replace(
        r"^(\d\d?)[-/.](\d\d?)[-/.](\d{4})$", "$3-$2-$1" if day_first else "$3-$1-$2"
    )
    parts = day.str.extract(r"^([1-9]\d{3}[-/.年]\d\d?[-/.月]\d\d?)日?$")
    return parts.str.replace_all(r"\D", "-").str.to_date("%Y-%m-%d", strict=False)


def _number(word: pl.Expr, decimal: str, thousands: str) -> pl.Expr:
    word = word.str.replace("−", "-").str.strip_chars()
    grouped = word.str.contains(
        rf"^[-+]?[1-9]\d{{0,2}}([{thousands}'’\s]\d{{3}})+([{decimal}]\d+)?$"
    )
    digits = pl.when(grouped).then(word.str.replace_all(rf"[{thousands}'’\s]", "")).otherwise(word)
    plain = pl.when(~digits.str.contains(thousands, literal=True)).then(digits)
    number = plain.str.replace(",", ".").cast(pl.Float64, strict=False)
    return pl.when(number.is_finite()).then(number)
