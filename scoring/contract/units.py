"""Other units that measurements come in."""

from typing import NamedTuple


class Conversion(NamedTuple):
    """Our unit is the value times `factor`, plus `offset`."""

    factor: float = 1
    offset: float = 0


def _units(own: str, **others: float) -> dict[str, Conversion]:
    """Spellings are in lower case, with letters and digits alone: mmol/L is mmoll."""
    factors = {own: 1.0} | {name.replace("_", " "): factor for name, factor in others.items()}
    return {one: Conversion(factor) for names, factor in factors.items() for one in names.split()}


_RATE = _units("bpm min 1min beatsmin beatmin hbmin")
_PRESSURE = _units("mmhg", kpa=7.50062)
_LENGTH = _units("cm", m=100, mm=0.1, in_inus_ini_inch_inches=2.54)
_STEROL = _units("mgdl", mmoll=38.67, gl=100)

# By the column's name without its unit.
UNITS: dict[str, dict[str, Conversion]] = {
    "temperature": _units("c cel degc") | dict.fromkeys(("f", "degf"), Conversion(5 / 9, -160 / 9)),
    "pulse": _RATE,
    "heart_rate": _RATE,
    "systolic_bp": _PRESSURE,
    "diastolic_bp": _PRESSURE,
    "systolic_bp_right": _PRESSURE,
    "diastolic_bp_right": _PRESSURE,
    "height": _LENGTH,
    "weight": _units("kg", g=0.001, lb_lbs_lbus_lbav=0.45359237, oz_ozav=0.028349523),
    "waist": _LENGTH,
    "bmi": _units("kgm2"),
    "total_cholesterol": _STEROL,
    "triglycerides": _units("mgdl", mmoll=88.57, gl=100),
    "ldl": _STEROL,
    "hdl": _STEROL,
    "glucose": _units("mgdl", mmoll=18.016, gl=100),
    "hba1c": _units("pct percent") | {"mmolmol": Conversion(0.09148, 2.152)},
}


def units_of(column: str) -> tuple[str, dict[str, Conversion]]:
    """The column's name without its unit, and the units that can be converted to it."""
    stem = max((stem for stem in UNITS if column.startswith(stem)), key=len)
    return stem, UNITS[stem]
