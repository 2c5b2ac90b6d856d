"""The number after the name of a measurement: its value, its unit, and whether it is abnormal."""

from typing import NamedTuple
from unicodedata import normalize

import polars as pl

from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.values import reading_patterns as patterns
from scoring.models.notes.rules.values import scales
from scoring.models.notes.text.tokens import Tokens

# A value must stand within so many characters after its name.
_LOOK_AHEAD = 90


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
    no_reading = (None,) * len(_READING)
    readings = []
    for measure, note, end in spans[rows]["measure", "note", "end_offset"].iter_rows():
        following = tokens.texts[note][end : end + _LOOK_AHEAD]
        readings.append(read(measure, following) or no_reading)
    spans = with_columns_at(spans, rows, pl.DataFrame(readings, _READING, orient="row"))
    return spans.with_columns(
        value=pl.coalesce("number", "value"),
        end_offset=pl.col("end_offset") + pl.col("length").fill_null(0),
    )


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
    if not found:
        return None
    digits = patterns.THOUSANDS_COMMA.sub("", normalize("NFKC", found["number"]))
    value = float(digits.replace(",", "."))
    unit = normalize("NFKC", found["unit"] or "").lower().replace("mg%", "mg/dl")
    for scale in scales.SCALES[measure]:
        if unit == scale.unit.lower() or (not unit and value in scale.plausible):
            return Reading(found.end(), f"{value:g}", scale.unit, value not in scale.normal)
    return None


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
