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
    >>> spelling("µmol/L")
    'umoll'
    """
    folded = unicodedata.normalize("NFKC", text).lower()
    return re.sub(r"[\W_]", "", folded.replace("%", "pct").replace("μ", "u"))


CELSIUS: Units = {
    **dict.fromkeys(("c", "cel", "degc", "celsius", "degreesc", "degreecelsius"), SAME_UNIT),
    **dict.fromkeys(
        ("f", "degf", "fahrenheit", "degreesf", "degreefahrenheit"), Conversion(5 / 9, -160 / 9)
    ),
}
PER_MINUTE: Units = dict.fromkeys(
    (
        "bpm",
        "min",
        "1min",
        "perminute",
        "beatsmin",
        "beatmin",
        "hbmin",
        "countmin",
        "beatsminute",
        "beatsperminute",
        "次分",
    ),
    SAME_UNIT,
)
MM_HG: Units = {"mmhg": SAME_UNIT, "kpa": Conversion(7.50062)}
CENTIMETRES: Units = {
    **dict.fromkeys(("cm", "centimeter", "centimeters", "centimetres"), SAME_UNIT),
    **dict.fromkeys(("m", "meter", "meters", "metres"), Conversion(100)),
    "mm": Conversion(0.1),
    **dict.fromkeys(("in", "inus", "ini", "inch", "inches"), Conversion(2.54)),
}
KILOGRAMS: Units = {
    **dict.fromkeys(("kg", "kgs", "kilogram", "kilograms"), SAME_UNIT),
    "g": Conversion(0.001),
    **dict.fromkeys(("lb", "lbs", "lbus", "lbav", "pound", "pounds"), Conversion(0.45359237)),
    **dict.fromkeys(("oz", "ozav", "ounce", "ounces"), Conversion(0.028349523)),
}
# A rate of filtration is always for 1.73 m² of body surface, whether or not its unit says so.
FILTRATION: Units = dict.fromkeys(
    ("mlmin", "mlmin173m2", "mlmin173", "mlmin173sqm", "mlminper173m2", "mlminbsa"), SAME_UNIT
)
ENZYME_ACTIVITY: Units = {
    **dict.fromkeys(("ul", "iul", "unitl", "unitsl"), SAME_UNIT),
    "ukatl": Conversion(60),
}


def mg_per_dl(*, in_one_mmol_per_l: float) -> Units:
    """A concentration. The molar factor depends on the substance."""
    return {
        **dict.fromkeys(("mgdl", "mgpct", "mg100ml"), SAME_UNIT),
        "mgl": Conversion(0.1),
        "gl": Conversion(100),
        "mmoll": Conversion(in_one_mmol_per_l),
        "umoll": Conversion(in_one_mmol_per_l / 1000),
    }
