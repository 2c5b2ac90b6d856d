"""The number after the name of a measurement: its value, its unit, and whether it is abnormal."""

import re
from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.values import reading_patterns as patterns
from scoring.models.notes.rules.values import scales
from scoring.models.notes.rules.values.findings import reduced_ejection, tight_stenosis
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

# A value must stand within so many characters after its name.
_LOOK_AHEAD = 90
_LOOK_BEHIND = 60
# The value of a term such as "elevated blood sugar", unless a number follows.
RAISED = "raised"


class Reading(NamedTuple):
    # How many characters after the name belong to it.
    length: int
    number: str
    unit: str
    abnormal: bool


_READING = pl.Schema(
    {"length": pl.Int64, "number": pl.String, "unit": pl.String, "abnormal": pl.Boolean}
)


def with_readings(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    """Give readings their `value`, `unit` and `abnormal`, and move their end past the unit."""
    rows = spans["measure"].is_not_null().arg_true()
    first, last = edges(spans[rows])
    notes, name_ends = tokens.note[last], tokens.plain_end[last]
    names = zip(notes.tolist(), tokens.plain_start[first].tolist(), name_ends.tolist(), strict=True)
    no_reading = (0, None, None, None)
    readings = [
        _read_at(measure, tokens.plain[note], start, end) or no_reading
        for measure, (note, start, end) in zip(spans["measure"].gather(rows), names, strict=True)
    ]
    values = pl.DataFrame(readings, _READING, orient="row")
    value_ends = tokens.end[tokens.ending_by(notes, name_ends + values["length"].to_numpy())]
    spans = with_columns_at(spans, rows, values.with_columns(value_end=value_ends))
    spans = spans.with_columns(
        value=pl.coalesce("number", "value"),
        end_offset=pl.coalesce("value_end", "end_offset"),
        abnormal=pl.coalesce("abnormal", pl.when(kind="reading", value=RAISED).then(True)),
    )
    # A value that was read after its name is no second reading.
    same_note = pl.col("note") == pl.col("note").shift()
    in_previous = same_note & (pl.col("start_offset") < pl.col("end_offset").shift())
    return spans.remove(in_previous & pl.col("continues"))


def _read_at(measure: str, text: str, start: int, end: int) -> Reading | None:
    """The name of the measurement is `text[start:end]`."""
    following = text[end : end + _LOOK_AHEAD]
    if measure == scales.EJECTION_FRACTION:
        found = reduced_ejection(following)
    elif measure == scales.STENOSIS:
        found = tight_stenosis(text[max(start - _LOOK_BEHIND, 0) : start], following)
    elif text[start].isdigit():
        # "160/90 mmHg" has no name, and is its own value.
        reading = read(measure, text[start:end])
        return reading and reading._replace(length=0)
    else:
        return read(measure, following)
    return found and Reading(found[0], f"{found[1]:g}", "%", abnormal=True)


def read(measure: str, following: str) -> Reading | None:
    """`following` is the text after the measurement's name.

    >>> read("glucose", " was 7.8 today")
    Reading(length=8, number='7.8', unit='mmol/L', abnormal=True)
    >>> read("blood_pressure", " below 140/90") is None
    True
    """
    if measure == scales.PRESSURE:
        return _read_pressure(following)
    found = patterns.VALUE.match(following)
    if not found or _starts_another_line(found):
        return None
    digits = patterns.THOUSANDS_COMMA.sub("", normalize("NFKC", found["number"]))
    value = float(digits.replace(",", "."))
    unit = normalize("NFKC", found["unit"] or "").lower().replace("mg%", "mg/dl").replace(" ", "")
    for scale in scales.SCALES[measure]:
        if unit == scale.unit.lower() or (not unit and value in scale.plausible):
            return Reading(found.end(), f"{value:g}", scale.unit, value not in scale.normal)
    return None


def _starts_another_line(found: re.Match[str]) -> bool:
    """A number on a later line is the value only with a unit, or with the line to itself."""
    if "\n" not in found[0] or found["unit"]:
        return False
    return not patterns.REST_OF_RESULT_LINE.match(found.string, found.end())


def _read_pressure(following: str) -> Reading | None:
    """Of a range, the upper end."""
    found = patterns.PRESSURE.match(following)
    if not found:
        return None
    systolic, diastolic = int(found["systolic"]), int(found["diastolic"])
    if not scales.MIN_DIASTOLIC <= diastolic < systolic <= scales.MAX_SYSTOLIC:
        return None
    normal = systolic in scales.NORMAL_SYSTOLIC and diastolic in scales.NORMAL_DIASTOLIC
    return Reading(found.end(), f"{systolic}/{diastolic}", "mmHg", not normal)
