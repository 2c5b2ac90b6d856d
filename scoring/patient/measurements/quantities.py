"""Results that are numbers, as they were reported, converted to our units."""

import re

import polars as pl

from scoring.contract.cells.values import PLAIN_NUMBER, read_cells
from scoring.contract.sources import VISITS, Column
from scoring.contract.vocabulary.units import SAME_UNIT, Conversion, spelling
from scoring.patient.measurements.answers import is_blank
from scoring.patient.measurements.columns import NUMBERS

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_FLAGGED = r"(?i)([\d\s])(?:\*+|\(?(?:h|l|hh|ll|high|low)\)?)\s*$"
# The same again in another unit, as in 180 lb (81.6 kg).
_REPEATED = r"""(?i)([a-z"'%])\s*\(\d[\d.'" ]*(?:[a-z][a-z/ .\d]*)?\)\s*$"""
# What a laboratory adds to a unit without changing it: "mg/dL (calc)", "% of total Hgb", "%{Hb}".
_REMARK = re.compile(
    r"(?i)(?<=\S)\s*(?:\{[^{}]*\}|\(?(?:calc(?:ulated)?|ngsp|dcct|ifcc)\)?"
    r"|(?:of )?(?:total )?(?:hb|hgb|ha?emoglobin|(?:hb)?a1c))\s*$"
)
# A pattern for the two numbers, how many of the second unit are in the first, and the second unit.
_IN_TWO_UNITS = {
    "height_cm": (
        rf"^\s*([0-9])\s*(?:'|’|ft|feet)\s*(?:{_NUMBER}\s*(?:\"|”|''|in)?)?\s*$",
        12,
        "in",
    ),
    "weight_kg": (rf"^\s*([0-9]+)\s*lbs?\s*{_NUMBER}\s*oz\s*$", 16, "oz"),
}
_VALUE, _UNIT = pl.col("value"), pl.col("unit")
# The unit of a value that names none: the one beside it, or else the one that its code implies.
_STATED_UNIT = pl.when(is_blank(_UNIT)).then("implied_unit").otherwise(_UNIT).fill_null("")
_CONVERSIONS = pl.Schema(
    {"about": pl.String, "stated": pl.String, **dict.fromkeys(Conversion._fields, pl.Float64)}
)


def read_plain_numbers(reports: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Most results are a bare number in a known unit, and those of all tests are read at once.

    Gives what `read_numbers` would of these, and the other reports.
    """
    reports = reports.with_columns(stated=_STATED_UNIT)
    known = [
        (about, unit, *conversion)
        for about, unit in reports["about", "stated"].unique().iter_rows()
        if about in NUMBERS and (conversion := _conversion(VISITS[about], unit))
    ]
    conversions = pl.DataFrame(known, _CONVERSIONS, orient="row")
    reports = reports.join(conversions, on=["about", "stated"], how="left")
    factor, offset, written = pl.col("factor"), pl.col("offset"), _VALUE.cast(pl.Float64)
    is_ours = (factor == SAME_UNIT.factor) & (offset == SAME_UNIT.offset)
    number = pl.when(is_ours).then(written).otherwise((written * factor + offset).round(4))
    is_plain = factor.is_not_null() & _VALUE.str.contains(f"(?-u)^{PLAIN_NUMBER}$")
    read = reports.filter(is_plain).select("report", "about", number=number)
    return read, reports.remove(is_plain)


def _conversion(column: Column, unit: str) -> Conversion | None:
    assert column.measurement
    conversions = column.measurement.conversions
    return conversions.get(spelling(unit)) or conversions.get(spelling(_REMARK.sub("", unit)))


def read_numbers(column: Column, reports: pl.DataFrame) -> pl.DataFrame:
    """`report`, `about`, and the `number` or the `fault`. A value's own unit comes first."""
    assert column.measurement
    parts = []
    for (written,), rows in reports.with_columns(value=_plainly(column)).group_by(_STATED_UNIT):
        conversion = _conversion(column, written)
        read = read_cells(column, rows["value"], conversion or SAME_UNIT)
        point, comma = pl.col("point"), pl.col("comma")
        # Only one of 1,234 and 1.234 is ever possible.
        impossible = ~point.is_between(*column.measurement.plausible)
        number = pl.coalesce(pl.when(impossible).then(comma), point, comma)
        fault: pl.Expr = pl.when(number.is_null()).then(pl.lit("whose value is not understood"))
        if conversion is None:
            lacks_unit = number.is_not_null() & ~_VALUE.str.contains(r"[^\d\s.,]\s*$")
            why = "in a unit that is not understood" if written else "with no unit"
            fault = pl.when(lacks_unit).then(pl.lit(why)).otherwise(fault)
        parts.append(
            rows.hstack(read)
            .remove("empty")
            .select("report", "about", number=pl.when(fault.is_null()).then(number), fault=fault)
        )
    return pl.concat(parts)


def _plainly(column: Column) -> pl.Expr:
    """Less a laboratory's flag, as in 6.8 H. A height such as 5' 10" becomes 70 in."""
    value = _VALUE.str.replace(_FLAGGED, "$1").str.replace(_REPEATED, "$1")
    if column.name not in _IN_TWO_UNITS:
        return value
    pattern, parts_in_one, unit = _IN_TWO_UNITS[column.name]
    whole, parts = (value.str.extract(pattern, at).cast(pl.Float64) for at in (1, 2))
    return pl.format(f"{{}} {unit}", whole * parts_in_one + parts.fill_null(0)).fill_null(value)
