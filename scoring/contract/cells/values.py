"""Text turned into a column's values, for files and for a site's own tables. Nothing is guessed."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import polars as pl

from scoring.contract.cells import numbers
from scoring.contract.cells.dates import read_dates
from scoring.contract.cells.missing import is_missing
from scoring.contract.sources import CODE_PATTERN, Column, Kind
from scoring.contract.vocabulary.units import SAME_UNIT, Conversion

_FLAGS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0"), False),
}
# Each holds for any column that has the choice.
_OTHER_SPELLINGS = {
    "male": "m 男",
    "female": "f 女",
    "outpatient": "op amb ambulatory office clinic out_patient 门诊",
    "inpatient": "ip imp in_patient 住院",
    "emergency": "ed er emer emergency_department emergency_room 急诊",
    "active": "confirmed recurrence relapse",
    "resolved": "inactive remission",
    "suspected": "provisional unconfirmed differential rule_out",
    "refuted": "ruled_out entered_in_error",
}
# What a spreadsheet leaves of a long number. The lost digits cannot be had back.
_ROUNDED = r"^(\d([.,]\d+)?[eE]\+\d+|\d{16,}\.0)$"
_MADE_A_DATE = r"^((Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep)[- ]\d\d|\d\d?[/.]\d\d?[/.]\d{4})$"
MAX_ID_CHARACTERS = 200
# East Asian keyboards type a full-width twin of each ASCII character. NFKC would fold these too,
# but it also turns 5² into 52.
_FULL_WIDTH = {chr(code + 0xFEE0): chr(code) for code in range(0x21, 0x7F)} | {"\u3000": " "}
# An id keeps the rest, such as the brackets that belong to Chinese text.
_FULL_WIDTH_IN_IDS = {
    wide: plain for wide, plain in _FULL_WIDTH.items() if plain.isalnum() or plain in "-_./"
}

# The two ways in which a date, or a number, may be meant.
Style = Literal["dmy", "mdy", "point", "comma"]


@dataclass(frozen=True)
class Reading:
    # What the text means. Where that turns on a style, what it means in each.
    values: Mapping[Style | None, pl.Expr | pl.Series]
    # True where the cell is empty, so that a null value anywhere else is a fault.
    empty: pl.Expr | pl.Series
    # For a message: "the value is not ...".
    expected: str = ""


_CELL = pl.col("cell")
_DAY = _CELL.str.to_date("%Y-%m-%d", strict=False, cache=False)
_FLOAT = _CELL.cast(pl.Float64, strict=False)
_POINTLESS = pl.when(~_CELL.str.contains(".", literal=True)).then(_FLOAT)


@dataclass(frozen=True)
class _PlainForm:
    """Most columns are written in one plain way throughout, which takes far less work to read."""

    pattern: str
    values: Mapping[Style | None, pl.Expr]

    def fits(self, cells: pl.Series) -> bool:
        return cells.str.contains(f"(?-u)^(?:{self.pattern})?$").all()


# Three decimals are left out, since the point of 1.234 may group thousands.
PLAIN_NUMBER = r"-?\d{1,20}(?:\.\d{1,2}|\.\d{4,})?"
_NUMBER_FORM = _PlainForm(PLAIN_NUMBER, {"point": _FLOAT, "comma": _POINTLESS})
_PLAIN_FORMS: dict[Kind, _PlainForm] = {
    "id": _PlainForm(rf"[\w:/-]{{1,{MAX_ID_CHARACTERS}}}", {None: _CELL}),
    "codes": _PlainForm(r"[A-Z]?\d[\w.]{0,12}(?: [\w.]+)*", {None: _CELL.str.split(" ")}),
    "date": _PlainForm(r"[1-9]\d{3}-\d\d-\d\d", {"dmy": _DAY, "mdy": _DAY}),
    "number": _NUMBER_FORM,
    "money": _NUMBER_FORM,
}


def read_cells(column: Column, cells: pl.Series, unit: Conversion = SAME_UNIT) -> pl.DataFrame:
    """For each cell: `empty`, and then its `value`, or its value in each of two styles.

    >>> from scoring.contract.sources import VISITS
    >>> read_cells(VISITS["weight_kg"], pl.Series(["81,5 kg", "Unknown"])).to_dict(as_series=False)
    {'empty': [False, True], 'point': [None, None], 'comma': [81.5, None]}
    """
    frame = cells.fill_null("").to_frame("cell")
    plain = _PLAIN_FORMS.get(column.kind)
    if plain and plain.fits(frame["cell"]):
        values = {style: numbers.converted(value, unit) for style, value in plain.values.items()}
        return _evaluated(frame, Reading(values, empty=_CELL == ""))
    if column.kind in ("prose", "id", "codes"):
        return _evaluated(frame, read_column(column, frame["cell"]))
    # The other kinds repeat themselves, so each distinct text is read once.
    distinct = frame.unique()
    places = frame["cell"].cast(pl.Enum(distinct["cell"])).to_physical()
    return _evaluated(distinct, read_column(column, distinct["cell"], unit))[places]


def _evaluated(cells: pl.DataFrame, reading: Reading) -> pl.DataFrame:
    values = {style or "value": value for style, value in reading.values.items()}
    return cells.with_columns(empty=reading.empty, **values).drop("cell")


def read_column(column: Column, cell: pl.Series, unit: Conversion = SAME_UNIT) -> Reading:
    """`cell` is text, and empty rather than null. `unit` is that of a number that names none."""
    if column.kind == "id":
        cell = cell.str.replace_many(_FULL_WIDTH_IN_IDS)
    elif column.kind not in ("prose", "text"):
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
            return _read_ids(text, empty)
        case "system":
            return Reading({None: word}, empty, "the name of a code system")
        case "code":
            return _read_code(column, text, empty)
        case "codes":
            return _read_codes(text, empty)
        case "date":
            return _read_dates(word, empty)
        case "number":
            return _read_measurements(column, word, empty, unit)
        case "money":
            return _read_amounts(word, empty)
        case "integer":
            return _read_integers(text, empty)
        case "flag":
            flags = word.replace_strict(_FLAGS, default=None)
            return Reading({None: flags}, empty, "true or false")
        case "choice":
            return _read_choices(column, word, empty)


def _read_ids(text: pl.Series, empty: pl.Series) -> Reading:
    whole = ~text.str.contains(_ROUNDED) & (text.str.len_chars() <= MAX_ID_CHARACTERS)
    # pandas writes 123.0 when a column of whole numbers has a gap.
    plain = text.str.replace(r"^(\d{1,15})\.0$", "$1")
    expected = f"an id of up to {MAX_ID_CHARACTERS} characters, not rounded like 4.5E+13"
    return Reading({None: pl.when(whole).then(plain)}, empty, expected)


def _read_code(column: Column, text: pl.Series, empty: pl.Series) -> Reading:
    # pandas writes 44054006.0, while 648.0 is a diagnosis in its own right.
    digits = "6,15" if column.codes_of == "diagnosis" else "1,15"
    code = text.str.replace(rf"^(\d{{{digits}}})\.0$", "$1")
    # Excel takes the LOINC code 4548-4 for April 4548. A workbook keeps enough to undo that.
    code = code.str.replace(r"^(\d{4})-0(\d)-01(?:[T ]00:00:00)?$", "$1-$2")
    sound = ~code.str.contains(f"{_ROUNDED}|{_MADE_A_DATE}") & (
        code.str.len_chars() <= MAX_ID_CHARACTERS
    )
    expected = "a code as text, which no spreadsheet has made a date (Apr-48) or rounded (4.5E+13)"
    return Reading({None: pl.when(sound).then(code)}, empty, expected)


def _read_codes(text: pl.Series, empty: pl.Series) -> Reading:
    # Brackets and quotes are what Postgres, JSON and Python put around a list.
    is_bracketed = text.str.contains(r"^(\{.*\}|\[.*\])$")
    bare = text.str.replace_all(r"""^[{\[]|[}\]]$|["']""", " ")
    listed = pl.when(is_bracketed).then(bare).otherwise(text)
    codes = pl.when(~text.str.contains(_ROUNDED)).then(listed.str.extract_all(CODE_PATTERN))
    return Reading({None: codes}, empty, "codes separated by spaces, not rounded like 4.5E+13")


def _read_dates(word: pl.Series, empty: pl.Series) -> Reading:
    day_first = read_dates(word, day_first=True)
    month_first = read_dates(word, day_first=False)
    expected = "a date with a four-digit year, like 2020-03-04"
    return Reading({"dmy": day_first, "mdy": month_first}, empty, expected)


def _read_measurements(
    column: Column, word: pl.Series, empty: pl.Series, unit: Conversion
) -> Reading:
    assert column.measurement
    results = numbers.Results(column.measurement, word, unit)
    point = results.values(".")
    comma = results.values(",")
    vague = results.are_vague(point) | results.are_vague(comma)
    expected = f"a number in {column.unit}, or with a unit that converts to it"
    return Reading({"point": point, "comma": comma}, empty | vague, expected)


def _read_amounts(word: pl.Series, empty: pl.Series) -> Reading:
    word = word.str.replace_all(r"[$€£¥￥]", "")
    # Accountants write -20 as (20), and billing systems as 20-.
    word = word.str.replace(r"^\((.*)\)$", "-$1")
    word = word.str.replace(r"^(.+)-$", "-$1")
    point = numbers.number(word, ".")
    comma = numbers.number(word, ",")
    return Reading({"point": point, "comma": comma}, empty, "a number, like 1234.5")


def _read_integers(text: pl.Series, empty: pl.Series) -> Reading:
    number = text.cast(pl.Float64, strict=False)
    integer = pl.when(number == number.floor()).then(number.cast(pl.Int32, strict=False))
    return Reading({None: integer}, empty, "a whole number")


def _read_choices(column: Column, word: pl.Series, empty: pl.Series) -> Reading:
    spellings = {
        spelling: choice
        for choice in column.choices
        for spelling in (choice, *_OTHER_SPELLINGS.get(choice, "").split())
    }
    if column.name == "sex":
        # Elsewhere an O may stand for outpatient.
        spellings["o"] = "other"
    choice = word.str.replace_all(r"[ -]", "_").replace_strict(spellings, default=None)
    return Reading({None: choice}, empty, f"one of {', '.join(column.choices)}, or nothing")
