"""Cells turned into a column's values. What cannot be read is refused, never guessed."""

from dataclasses import dataclass

import polars as pl

from scoring.contract.sources import CODE_PATTERN, Column

# How R, pandas, SQL exports and Excel write a missing value. In free text these are just text.
_MISSING = ["", "na", "n/a", "nan", "null", "\\n", "#n/a"]

_FLAGS = dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True) | dict.fromkeys(
    ("false", "f", "no", "n", "0", "0.0"), False
)
_SHORT_CHOICES = {"sex": {"m": "male", "f": "female"}}

# The year comes first, so day and month cannot be swapped. A time of day is dropped.
_DATE = r"^([1-9]\d{3}[-/]\d\d?[-/]\d\d?|(?:19|20)\d{6})(?:[ t]\d\d?:\d\d.*)?$"
# What a spreadsheet leaves of a long number. The lost digits cannot be had back.
_ROUNDED = r"^(\d(\.\d+)?[eE]\+\d+|\d{16,}\.0)$"
MAX_ID_CHARACTERS = 200


@dataclass(frozen=True)
class Reading:
    value: pl.Expr
    # True where the cell is empty, so that a null value anywhere else is a fault.
    empty: pl.Expr
    expected: str


def read_column(column: Column, cell: pl.Expr) -> Reading:
    """`cell` is text, and empty rather than null."""
    # Quotes are left on by `a, "b"`, and by ="007", which keeps zeros in a spreadsheet.
    text = cell.str.strip_chars().str.replace(r'^=?"([^"]*)"$', "$1")
    word = text.str.to_lowercase()
    empty = word.is_in(_MISSING)
    number = text.cast(pl.Float64, strict=False)
    match column.kind:
        case "prose":
            return Reading(cell, pl.lit(False), "text")
        case "text":
            return Reading(text, text == "", "text")
        case "id":
            whole = ~text.str.contains(_ROUNDED) & (text.str.len_chars() <= MAX_ID_CHARACTERS)
            expected = f"an id of up to {MAX_ID_CHARACTERS} characters, not rounded like 4.5E+13"
            # pandas writes 123.0 when a column of whole numbers has a gap.
            plain = text.str.replace(r"^(\d{1,15})\.0$", "$1")
            return Reading(pl.when(whole).then(plain), text == "", expected)
        case "system":
            return Reading(word, empty, "the name of a code system")
        case "codes":
            codes = pl.when(~text.str.contains(_ROUNDED)).then(text.str.extract_all(CODE_PATTERN))
            return Reading(codes, empty, "codes separated by spaces, not rounded like 4.5E+13")
        case "date":
            day = word.str.extract(_DATE).str.replace_all("/", "-")
            day = day.str.replace(r"^(\d{4})(\d\d)(\d\d)$", "$1-$2-$3")
            return Reading(day.str.to_date("%Y-%m-%d", strict=False), empty, "a date as YYYY-MM-DD")
        case "number" | "money":
            finite = pl.when(number.is_finite()).then(number)
            return Reading(finite, empty, "a number with a decimal point and no unit, like 1234.5")
        case "integer":
            integer = pl.when(number == number.floor()).then(number.cast(pl.Int32, strict=False))
            return Reading(integer, empty, "a whole number")
        case "flag":
            return Reading(word.replace_strict(_FLAGS, default=None), empty, "true or false")
        case "choice":
            spellings = {c: c for c in column.choices} | _SHORT_CHOICES.get(column.name, {})
            choice = word.str.replace_all(r"[ -]", "_").replace_strict(spellings, default=None)
            return Reading(choice, empty, f"one of {', '.join(column.choices)}, or nothing")
