"""The units that measurements come in, and how each is converted to ours.

The keys are spellings as `spelling` writes them, so that "mmol/L" and "MMOL_L" are one unit.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import NamedTuple


class Conversion(NamedTuple):
    """The value in our unit is the value as written times `factor`, plus `offset`."""

    factor: float = 1.0
    offset: float = 0


SAME_UNIT = Conversion()

Units = Mapping[str, Conversion]


def spelling(text: str) -> str:
    """The letters and digits of a unit or a header, in lower case.

    >>> spelling("Weight (lb)"), spelling("kg/m²"), spelling("HbA1c %")
    ('weightlb', 'kgm2', 'hba1cpct')
    """
    folded = unicodedata.normalize("NFKC", text).lower()
    return re.sub(r"[\W_]", "", folded.replace("%", "pct"))


CELSIUS: Units = {
    **dict.fromkeys(("c", "cel", "degc"), SAME_UNIT),
    **dict.fromkeys(("f", "degf"), Conversion(5 / 9, -160 / 9)),
}
PER_MINUTE: Units = dict.fromkeys(("bpm", "min", "1min", "beatsmin", "beatmin", "hbmin"), SAME_UNIT)
MM_HG: Units = {"mmhg": SAME_UNIT, "kpa": Conversion(7.50062)}
CENTIMETRES: Units = {
    "cm": SAME_UNIT,
    "m": Conversion(100),
    "mm": Conversion(0.1),
    **dict.fromkeys(("in", "inus", "ini", "inch", "inches"), Conversion(2.54)),
}
KILOGRAMS: Units = {
    "kg": SAME_UNIT,
    "g": Conversion(0.001),
    **dict.fromkeys(("lb", "lbs", "lbus", "lbav"), Conversion(0.45359237)),
    **dict.fromkeys(("oz", "ozav"), Conversion(0.028349523)),
}


def mg_per_dl(*, in_one_mmol_per_l: float) -> Units:
    """A concentration. The molar factor depends on the substance."""
    return {"mgdl": SAME_UNIT, "mmoll": Conversion(in_one_mmol_per_l), "gl": Conversion(100)}
