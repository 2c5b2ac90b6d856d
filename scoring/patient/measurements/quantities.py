"""Results that are numbers, as they were reported, converted to our units."""

import polars as pl

from scoring.contract.cells.values import read_cells
from scoring.contract.sources import Column
from scoring.contract.units import spelling
from scoring.patient.measurements.answers import is_blank

_NUMBER = r"([0-9]+(?:\.[0-9]+)?)"
_FLAGGED = r"(?i)([\d\s])(?:\*+|\(?(?:h|l|hh|ll|high|low)\)?)\s*$"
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


def read_numbers(column: Column, reports: pl.DataFrame) -> pl.DataFrame:
    """The unit is the value's own, or else the one beside it, or else the one its code implies."""
    assert column.measurement
    conversions = column.measurement.conversions
    unit = pl.when(is_blank(_UNIT)).then("implied_unit").otherwise(_UNIT).fill_null("")
    parts = []
    for (written,), rows in reports.with_columns(value=_plainly(column)).group_by(unit):
        conversion = conversions.get(spelling(written))
        read = read_cells(column, rows["value"], conversion or conversions[spelling(column.unit)])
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
    value = _VALUE.str.replace(_FLAGGED, "$1")
    if column.name not in _IN_TWO_UNITS:
        return value
    pattern, parts_in_one, unit = _IN_TWO_UNITS[column.name]
    whole, parts = (value.str.extract(pattern, at).cast(pl.Float64) for at in (1, 2))
    return pl.format(f"{{}} {unit}", whole * parts_in_one + parts.fill_null(0)).fill_null(value)
