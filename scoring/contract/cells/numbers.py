"""Numbers as people write them, and results with a unit or a bound: 81.5 kg, <5."""

import polars as pl

from scoring.contract.measurements import Measurement
from scoring.contract.vocabulary.units import SAME_UNIT, Conversion

_RESULT = (
    r"^(?<bound>[<>]=?|[≤≥])?\s*"
    r"(?<number>[-+−]?[0-9.,'’\s]*[0-9]\.?(?:e[-+]?[0-9]+)?)\s*"
    r"(?<unit>[^0-9].*)?$"
)


def number(word: pl.Series, decimal: str) -> pl.Series:
    """Null unless it is a number with this decimal mark. The other mark may group thousands.

    >>> number(pl.Series(["1,234.5", "1 234", "1,23"]), decimal=".").to_list()
    [1234.5, 1234.0, None]
    """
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
    if conversion == SAME_UNIT:
        return value
    return (value * conversion.factor + conversion.offset).round(4)


class Results:
    """A measurement's cells, each split into its bound, its number and its unit."""

    def __init__(self, measurement: Measurement, word: pl.Series, stated: Conversion) -> None:
        self.measurement = measurement
        # The unit of a number that names none.
        self.stated = stated
        self.bound, self.number, unit = word.str.extract_groups(_RESULT).struct.unnest()
        # Spelled as by `units.spelling`. NFKC spells out ℃ and ².
        unit = unit.str.normalize("NFKC").str.to_lowercase()
        self.unit = unit.str.replace_many({"%": "pct", "μ": "u"}).str.replace_all(r"[\W_]", "")

    def values(self, decimal: str) -> pl.Series:
        """In the column's unit. A unit in the cell overrides the stated one."""
        value = pl.lit(number(self.number, decimal))
        units = self.measurement.conversions
        named = [
            pl.when(self.unit == unit).then(converted(value, units[unit]))
            for unit in self.unit.unique()
            if unit in units
        ]
        bare = pl.when(self.unit.is_null()).then(converted(value, self.stated))
        return pl.select(pl.coalesce(bare, *named)).to_series()

    def are_vague(self, values: pl.Series) -> pl.Series:
        """Where the result is a bound that its number cannot stand for."""
        low, high = self.measurement.vague_bounds or self.measurement.usual
        below = self.bound.is_in(["<", "<=", "≤"]) & (values > low)
        above = self.bound.is_in([">", ">=", "≥"]) & (values < high)
        return (below | above).fill_null(False)
