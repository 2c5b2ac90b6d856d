"""Text turned into a column's values, for files and for a site's own tables. Nothing is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl

from scoring.contract.cells import numbers
from scoring.contract.cells.missing import is_missing
from scoring.contract.sources import CODE_PATTERN, Column, Kind
from scoring.contract.units import Conversion

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_SHORT_CHOICES = {"sex": {"m": "male", "f": "female", "o": "other", "男": "male", "女": "female"}}
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
# What a spreadsheet leaves of a long number. The lost digits cannot be had back.
_ROUNDED = r"^(\d([.,]\d+)?[eE]\+\d+|\d{16,}\.0)$"
MAX_ID_CHARACTERS = 200
# East Asian keyboards type a full-width twin of each ASCII character. NFKC would fold these too,
# but it also turns 5² into 52.
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"\u3000": " "}
# Excel counts days from here.
_SERIAL_ZERO = date(1899, 12, 30)
_AS_WRITTEN = Conversion()

# The two ways in which a date, or a number, may be meant.
Style = Literal["dmy", "mdy", "point", "comma"]


@dataclass(frozen=True)
class Reading:
    # What the text means. Where that turns on a style, what it means in each.
    values: Mapping[Style | None, pl.Expr | pl.Series]
    # True where the cell is empty, so that a null value anywhere else is a fault.
    empty: pl.Expr | pl.Series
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


def read_column(column: Column, cell: pl.Series, unit: Conversion = _AS_WRITTEN) -> Reading:
    """`cell` is text, and empty rather than null. `unit` is that of a number that names none."""
    if column.kind not in ("prose", "text", "id"):
        cell = cell.str.replace_many(_FULL_WIDTH)
    # Quotes are left on by `a, "b"`, and by ="007", which keeps zeros in a spreadsheet.
    text = cell.str.strip_chars().str.replace(r'^=?"([^"]*)"$', "$1")
    word = text.str.to_lowercase()
    empty = is_missing(column, word)
    match column.kind:
        case "prose":
            return Reading({None: cell}, pl.lit(False), "text")
        case "text":
            return Reading({None: text}, empty, "text")
        case "id":
            whole = ~text.str.contains(_ROUNDED) & (text.str.len_chars() <= MAX_ID_CHARACTERS)
            expected = f"an id of up to {MAX_ID_CHARACTERS} characters, not rounded like 4.5E+13"
            # pandas writes 123.0 when a column of whole numbers has a gap.
            plain = text.str.replace(r"^(\d{1,15})\.0$", "$1")
            return Reading({None: pl.when(whole).then(plain)}, empty, expected)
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
        case "number":
            assert column.measurement
            results = numbers.Results(column.measurement, word, unit)
            point = results.values(".")
            comma = results.values(",")
            empty = empty | results.are_vague(point) | results.are_vague(comma)
            expected = f"a number in {column.unit}, or with a unit that converts to it"
            return Reading({"point": point, "comma": comma}, empty, expected)
        case "money":
            word = word.str.replace_all(r"[$€£¥￥]", "").str.replace(r"^\((.*)\)$", "-$1")
            # Billing systems may put the minus last.
            word = word.str.replace(r"^(.+)-$", "-$1")
            point = numbers.number(word, ".")
            comma = numbers.number(word, ",")
            return Reading({"point": point, "comma": comma}, empty, "a number, like 1234.5")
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


def read_cells(column: Column, cells: pl.Series, unit: Conversion = _AS_WRITTEN) -> pl.DataFrame:
    """`empty`, and the value in each style, for each cell. Each distinct text is read once."""
    frame = cells.fill_null("").to_frame("cell")

    def read(rows: pl.DataFrame, reading: Reading) -> pl.DataFrame:
        values = {style or "value": value for style, value in reading.values.items()}
        return rows.with_columns(empty=reading.empty, **values).drop("cell")

    pattern, plainly = _PLAIN.get(column.kind, ("", {}))
    if plainly and frame["cell"].str.contains(f"(?-u)^(?:{pattern})?$").all():
        plainly = {style: numbers.converted(value, unit) for style, value in plainly.items()}
        return read(frame, Reading(plainly, _CELL == "", ""))
    if column.kind in ("prose", "id", "codes"):
        return read(frame, read_column(column, frame["cell"]))
    distinct = frame.unique()
    places = frame["cell"].cast(pl.Enum(distinct["cell"])).to_physical()
    return read(distinct, read_column(column, distinct["cell"], unit))[places]


def _date(word: pl.Series, day_first: bool) -> pl.Expr:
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
    written = parts.str.replace_all(r"\D", "-").str.to_date("%Y-%m-%d", strict=False)
    return pl.coalesce(written, _serial_date(word))


def _serial_date(word: pl.Series) -> pl.Expr:
    """Excel's count of days, such as 43894.5 for noon on 2020-03-04."""
    days = word.str.extract(r"^([1-9]\d{3,6})(?:[.,]\d+)?$").cast(pl.Int32, strict=False)
    # From 1906 to 2099, since a smaller number may be a year. Or 9999-12-31, an open end.
    likely = days.is_between(2200, 73_050) | (days == 2_958_465)
    return pl.lit(_SERIAL_ZERO) + pl.duration(days=pl.when(likely).then(days))
