"""The number after the name of a measurement: its value, its unit, and whether it is abnormal."""

import re
from dataclasses import dataclass
from math import inf
from typing import NamedTuple
from unicodedata import normalize

LOOK_AHEAD = 90


@dataclass(frozen=True)
class Scale:
    unit: str
    plausible: tuple[float, float]
    # From the first up to the second, which is itself abnormal.
    normal: tuple[float, float]


def _lipid(mg_dl: tuple[float, float], mmol_l: tuple[float, float], top: float) -> list[Scale]:
    return [Scale("mmol/L", (0.1, top), mmol_l), Scale("mg/dL", (top, 20_000), mg_dl)]


# With no unit written, the first scale that the value is plausible on.
SCALES = {
    "glucose": [Scale("mmol/L", (0.5, 35), (3.9, 7.0)), Scale("mg/dL", (35, 2500), (70, 126))],
    "hba1c": [Scale("%", (3, 20), (0, 6.5)), Scale("mmol/mol", (20, 200), (0, 48))],
    "cholesterol": _lipid((0, 240), (0, 6.2), 30),
    "ldl": _lipid((0, 160), (0, 4.1), 20),
    "hdl": _lipid((40, inf), (1.0, inf), 6),
    "triglycerides": _lipid((0, 200), (0, 2.3), 30),
    "bmi": [Scale("kg/m2", (10, 100), (18.5, 25))],
}
PRESSURE = "blood_pressure"
MEASURES = (PRESSURE, *SCALES)

# Words that may stand between a name and its value. "Below" and "goal" may not.
_LINK = (
    r"(?:[\s:=,()（）：，]|-(?=\s)|\([a-z0-9 ]{1,12}\)|\b(?:is|was|were|are|of|at|to|a|an|has|had"
    r"|been|today|now|level|levels|value|reading|readings|result|measured|about|around|approximately"
    r"|elevated|high|low|up|down|raised|initially|currently|running|runs|on|admission|arrival|in"
    r"|the|office|clinic|home|this|morning|slightly|mildly|still|stable|sitting|standing|supine"
    r"|repeat|recheck|left|right|arm|showed|shows|as|came|back|noted|found|be|rose|improved)\b"
    r"|[为為约約达達至在是值示]|最高|控制|波[动動][于於]?|升高|平[时時]|[测測]得|可)"
)
_NUMBER = r"(\d{1,5}(?:[.．]\d{1,3}|,\d{3}|,\d{1,2}(?=\s?(?:mmol|%|kg)))?)(?![\d/]|[.,]\d)"
_UNIT = r"(?:\s?(mmol/mol|mmol/l|mg/dl|mg%|%|％|kg/m[2²]|kg/㎡|g/l))?"
_VALUE = re.compile(
    rf"(?i){_LINK}{{0,20}}?{_NUMBER}{_UNIT}(?!\s?(?:[x×]|times|years?|months?|年|次))"
)
_RANGE = r"(?:\d{2,3}s?\s?(?:[-–~～]|to)\s?)?(\d{2,3})s?"
_PRESSURE = re.compile(
    rf"(?i){_LINK}{{0,20}}?{_RANGE}\s?(?:[/／]|over)\s?{_RANGE}(?![\d/])(?: ?mm ?hg)?"
)


class Reading(NamedTuple):
    # How many characters after the name belong to it.
    length: int
    value: str
    unit: str
    abnormal: bool


def read(measure: str, following: str) -> Reading | None:
    if measure == PRESSURE:
        return _read_pressure(following)
    found = _VALUE.match(following)
    if not found:
        return None
    digits = re.sub(r",(?=\d{3})", "", normalize("NFKC", found[1])).replace(",", ".")
    value, unit = float(digits), normalize("NFKC", found[2] or "").lower().replace("mg%", "mg/dl")
    for scale in SCALES[measure]:
        plausible = scale.plausible[0] <= value < scale.plausible[1]
        if unit == scale.unit.lower() or (not unit and plausible):
            normal = scale.normal[0] <= value < scale.normal[1]
            return Reading(found.end(), f"{value:g}", scale.unit, not normal)
    return None


def _read_pressure(following: str) -> Reading | None:
    """Of a range, the upper end."""
    found = _PRESSURE.match(following)
    if not found:
        return None
    systolic, diastolic = int(found[1]), int(found[2])
    if not 15 <= diastolic < systolic <= 320:
        return None
    normal = 90 <= systolic < 140 and diastolic < 90
    return Reading(found.end(), f"{systolic}/{diastolic}", "mmHg", not normal)
