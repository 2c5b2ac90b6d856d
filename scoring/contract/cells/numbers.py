"""Numbers as people write them, and results with a unit or a bound: 81.5 kg, <5."""

import polars as pl

from scoring.contract.sources import Column
from scoring.contract.units import Conversion, units_of

# "<5" is read as 5 only if every value below 5 means much the same, so up to the first number
# here. ">300" is read from the second number on. A bound between them, such as an HbA1c of
# "<6.5", tells nothing that a number could stand for, and as 6.5 it would show diabetes.
# A measurement that is not listed takes its usual range.
_TELLING_BOUNDS = {
    "temperature_c": (36, 38),
    "pulse_bpm": (50, 100),
    "heart_rate_bpm": (50, 100),
    "systolic_bp": (90, 140),
    "systolic_bp_right": (90, 140),
    "diastolic_bp": (60, 90),
    "diastolic_bp_right": (60, 90),
    "bmi": (18, 30),
    "total_cholesterol_mg_dl": (150, 240),
    "triglycerides_mg_dl": (100, 200),
    "ldl_mg_dl": (70, 160),
    "hdl_mg_dl": (35, 60),
    "glucose_mg_dl": (70, 126),
    "hba1c_pct": (5.5, 6.5),
}
_RESULT = (
    r"^(?<bound>[<>]=?|[≤≥])?\s*"
    r"(?<number>[-+−]?[0-9.,'’\s]*[0-9]\.?(?:e[-+]?[0-9]+)?)\s*"
    r"(?<unit>[^0-9].*)?$"
)


def number(word: pl.Series, decimal: str) -> pl.Series:
    """Null unless it is a number with this decimal mark. The other mark may group thousands."""
    thousands = "," if decimal == "." else "."
    word = word.str.replace("−", "-").str.strip_chars()
    grouped = word.str.contains(
        rf"^[-+]?[1-9][0-9]{{0,2}}([{thousands}'’\s][0-9]{{3}})+([{decimal}][0-9]+)?$"
    )
    digits = word.str.replace_all(rf"[{thousands}'’\s]", "").zip_with(grouped, word)
    value = digits.str.replace(",", ".").cast(pl.Float64, strict=False)
    sound = value.is_finite() & ~digits.str.contains(thousands, literal=True)
    return pl.select(pl.when(sound).then(value)).to_series()


def converted(value: pl.Expr, conversion: Conversion) -> pl.Expr:
    if conversion == Conversion():
        return value
    return (value * conversion.factor + conversion.offset).round(4)


class Results:
    """A measurement's cells, each split into its bound, its number and its unit."""

    def __init__(self, column: Column, word: pl.Series, stated: Conversion) -> None:
        self.column = column
        self.stated = stated
        self.bound, self.number, unit = word.str.extract_groups(_RESULT).struct.unnest()
        # Spelled as in `units`. NFKC spells out ℃ and ².
        unit = unit.str.normalize("NFKC").str.to_lowercase()
        self.unit = unit.str.replace("%", "pct").str.replace_all(r"[\W_]", "")

    def values(self, decimal: str) -> pl.Series:
        """In the column's unit. A unit in the cell overrides the stated one."""
        value = pl.lit(number(self.number, decimal))
        _, units = units_of(self.column.name)
        named = [
            pl.when(self.unit == unit).then(converted(value, units[unit]))
            for unit in self.unit.unique()
            if unit in units
        ]
        bare = pl.when(self.unit.is_null()).then(converted(value, self.stated))
        return pl.select(pl.coalesce(bare, *named)).to_series()

    def are_vague(self, values: pl.Series) -> pl.Series:
        """Where the result is a bound that its number cannot stand for."""
        assert self.column.usual
        low, high = _TELLING_BOUNDS.get(self.column.name, self.column.usual)
        below = self.bound.is_in(["<", "<=", "≤"]) & (values > low)
        above = self.bound.is_in([">", ">=", "≥"]) & (values < high)
        return (below | above).fill_null(False)
