"""The units of each measure, and the values that are plausible and normal in them."""

from dataclasses import dataclass
from math import inf


@dataclass(frozen=True)
class Interval:
    """From `low` up to `high`, which is itself outside."""

    low: float
    high: float

    def __contains__(self, value: float) -> bool:
        return self.low <= value < self.high


@dataclass(frozen=True)
class Scale:
    unit: str
    plausible: Interval
    normal: Interval


def _lipid(mg_dl: Interval, mmol_l: Interval, mg_dl_from: float) -> list[Scale]:
    return [
        Scale("mmol/L", plausible=Interval(0.1, mg_dl_from), normal=mmol_l),
        Scale("mg/dL", plausible=Interval(mg_dl_from, 20_000), normal=mg_dl),
    ]


# With no unit written, the first scale that the value is plausible on.
SCALES = {
    "glucose": [
        Scale("mmol/L", plausible=Interval(0.5, 35), normal=Interval(3.9, 7.0)),
        Scale("mg/dL", plausible=Interval(35, 2500), normal=Interval(70, 126)),
    ],
    "hba1c": [
        Scale("%", plausible=Interval(3, 20), normal=Interval(0, 6.5)),
        Scale("mmol/mol", plausible=Interval(20, 200), normal=Interval(0, 48)),
    ],
    "cholesterol": _lipid(mg_dl=Interval(0, 240), mmol_l=Interval(0, 6.2), mg_dl_from=30),
    "ldl": _lipid(mg_dl=Interval(0, 160), mmol_l=Interval(0, 4.1), mg_dl_from=20),
    "hdl": _lipid(mg_dl=Interval(40, inf), mmol_l=Interval(1.0, inf), mg_dl_from=6),
    "triglycerides": _lipid(mg_dl=Interval(0, 200), mmol_l=Interval(0, 2.3), mg_dl_from=30),
    "systolic_pressure": [Scale("mmHg", plausible=Interval(50, 320), normal=Interval(90, 140))],
    "bmi": [Scale("kg/m2", plausible=Interval(10, 100), normal=Interval(18.5, 25))],
}

# Blood pressure is two numbers, always in mmHg.
PRESSURE = "blood_pressure"
MIN_DIASTOLIC = 15
MAX_SYSTOLIC = 320
NORMAL_SYSTOLIC = Interval(90, 140)
NORMAL_DIASTOLIC = Interval(0, 90)

EJECTION_FRACTION = "ejection_fraction"
STENOSIS = "stenosis"
MEASURES = (PRESSURE, EJECTION_FRACTION, STENOSIS, *SCALES)
