"""What is measured at a visit. Each measurement is one entry in `MEASUREMENTS`.

An entry gives the column of `visits`, the headers and units that `import` takes, the codes that
are read from OMOP, and an attribute of the exams model. A new one also needs a migration that adds
its column to `ehr.visits`.
"""

from dataclasses import dataclass
from typing import NamedTuple

from scoring.contract import units
from scoring.contract.units import SAME_UNIT, Conversion, Units

Range = tuple[float, float]


class DiagnosticLimit(NamedTuple):
    """A reading of at least `value` is in the disease's diagnostic range."""

    disease: str
    value: float


@dataclass(frozen=True, kw_only=True)
class Measurement:
    # The column of `visits`.
    name: str
    # The name without its unit. A header is this and one of the `conversions`, as in "weight_lb".
    stem: str
    # What a clinician calls it.
    words: str
    # The unit that it is stored in: as people write it, and as a UCUM code.
    unit: str
    ucum: str
    conversions: Units
    # A value outside this range is stored as it came, and read as missing by the models.
    plausible: Range
    # Where the median of any population lies. A column whose median does not is in another unit.
    usual: Range
    # A result such as "<5" is read as 5 only if every value below 5 means much the same: so up to
    # the first number here, and ">300" from the second number on. A bound between them tells
    # nothing that a number could stand for. An HbA1c of "<6.5", read as 6.5, would show diabetes.
    # Without this range, the usual one is taken.
    vague_bounds: Range | None = None
    # The commonest code comes first.
    loinc: tuple[str, ...] = ()
    limit: DiagnosticLimit | None = None


_CHOLESTEROL_UNITS = units.mg_per_dl(in_one_mmol_per_l=38.67)

MEASUREMENTS: tuple[Measurement, ...] = (
    Measurement(
        name="temperature_c",
        stem="temperature",
        words="temperature",
        unit="°C",
        ucum="Cel",
        conversions=units.CELSIUS,
        plausible=(30, 45),
        usual=(34, 40),
        vague_bounds=(36, 38),
        loinc=("8310-5", "8331-1"),
    ),
    Measurement(
        name="pulse_bpm",
        stem="pulse",
        words="pulse",
        unit="bpm",
        ucum="/min",
        conversions=units.PER_MINUTE,
        plausible=(20, 250),
        usual=(40, 160),
        vague_bounds=(50, 100),
        loinc=("8893-0", "8889-8"),
    ),
    Measurement(
        name="heart_rate_bpm",
        stem="heart_rate",
        words="heart rate",
        unit="bpm",
        ucum="/min",
        conversions=units.PER_MINUTE,
        plausible=(20, 250),
        usual=(40, 160),
        vague_bounds=(50, 100),
        loinc=("8867-4",),
    ),
    Measurement(
        name="systolic_bp",
        stem="systolic_bp",
        words="systolic pressure",
        unit="mmHg",
        ucum="mm[Hg]",
        conversions=units.MM_HG,
        plausible=(50, 300),
        usual=(70, 200),
        vague_bounds=(90, 140),
        loinc=("8480-6", "8459-0"),
        limit=DiagnosticLimit("hypertension", 140),
    ),
    Measurement(
        name="diastolic_bp",
        stem="diastolic_bp",
        words="diastolic pressure",
        unit="mmHg",
        ucum="mm[Hg]",
        conversions=units.MM_HG,
        plausible=(20, 200),
        usual=(40, 130),
        vague_bounds=(60, 90),
        loinc=("8462-4", "8453-3"),
        limit=DiagnosticLimit("hypertension", 90),
    ),
    Measurement(
        name="systolic_bp_right",
        stem="systolic_bp_right",
        words="right systolic pressure",
        unit="mmHg",
        ucum="mm[Hg]",
        conversions=units.MM_HG,
        plausible=(50, 300),
        usual=(70, 200),
        vague_bounds=(90, 140),
        limit=DiagnosticLimit("hypertension", 140),
    ),
    Measurement(
        name="diastolic_bp_right",
        stem="diastolic_bp_right",
        words="right diastolic pressure",
        unit="mmHg",
        ucum="mm[Hg]",
        conversions=units.MM_HG,
        plausible=(20, 200),
        usual=(40, 130),
        vague_bounds=(60, 90),
        limit=DiagnosticLimit("hypertension", 90),
    ),
    Measurement(
        name="height_cm",
        stem="height",
        words="height",
        unit="cm",
        ucum="cm",
        conversions=units.CENTIMETRES,
        plausible=(90, 250),
        usual=(90, 200),
        loinc=("8302-2", "3137-7"),
    ),
    Measurement(
        name="weight_kg",
        stem="weight",
        words="weight",
        unit="kg",
        ucum="kg",
        conversions=units.KILOGRAMS,
        plausible=(15, 400),
        usual=(15, 120),
        loinc=("29463-7", "3141-9"),
    ),
    Measurement(
        name="waist_cm",
        stem="waist",
        words="waist",
        unit="cm",
        ucum="cm",
        conversions=units.CENTIMETRES,
        plausible=(45, 250),
        usual=(50, 140),
        loinc=("8280-0", "56086-2"),
    ),
    Measurement(
        name="bmi",
        stem="bmi",
        words="BMI",
        unit="kg/m²",
        ucum="kg/m2",
        conversions={"kgm2": SAME_UNIT},
        plausible=(10, 100),
        usual=(12, 60),
        vague_bounds=(18, 30),
        loinc=("39156-5",),
    ),
    Measurement(
        name="total_cholesterol_mg_dl",
        stem="total_cholesterol",
        words="total cholesterol",
        unit="mg/dL",
        ucum="mg/dL",
        conversions=_CHOLESTEROL_UNITS,
        plausible=(40, 1200),
        usual=(80, 350),
        vague_bounds=(150, 240),
        loinc=("2093-3", "14647-2"),
    ),
    Measurement(
        name="triglycerides_mg_dl",
        stem="triglycerides",
        words="triglycerides",
        unit="mg/dL",
        ucum="mg/dL",
        conversions=units.mg_per_dl(in_one_mmol_per_l=88.57),
        plausible=(10, 10000),
        usual=(30, 600),
        vague_bounds=(100, 200),
        loinc=("2571-8", "14927-8"),
    ),
    Measurement(
        name="ldl_mg_dl",
        stem="ldl",
        words="LDL cholesterol",
        unit="mg/dL",
        ucum="mg/dL",
        conversions=_CHOLESTEROL_UNITS,
        plausible=(10, 1000),
        usual=(30, 250),
        vague_bounds=(70, 160),
        loinc=("2089-1", "13457-7", "18262-6", "22748-8", "39469-2"),
    ),
    Measurement(
        name="hdl_mg_dl",
        stem="hdl",
        words="HDL cholesterol",
        unit="mg/dL",
        ucum="mg/dL",
        conversions=_CHOLESTEROL_UNITS,
        plausible=(5, 250),
        usual=(20, 100),
        vague_bounds=(35, 60),
        loinc=("2085-9", "14646-4"),
    ),
    Measurement(
        name="glucose_mg_dl",
        stem="glucose",
        words="glucose",
        unit="mg/dL",
        ucum="mg/dL",
        conversions=units.mg_per_dl(in_one_mmol_per_l=18.016),
        plausible=(25, 1500),
        usual=(50, 300),
        vague_bounds=(70, 126),
        loinc=("2345-7", "2339-0", "1558-6", "14749-6", "14771-0", "15074-8"),
        limit=DiagnosticLimit("diabetes", 126),
    ),
    Measurement(
        name="hba1c_pct",
        stem="hba1c",
        words="HbA1c",
        unit="%",
        ucum="%",
        conversions={"pct": SAME_UNIT, "percent": SAME_UNIT, "mmolmol": Conversion(0.09148, 2.152)},
        plausible=(3, 20),
        usual=(4, 14),
        vague_bounds=(5.5, 6.5),
        loinc=("4548-4", "17856-6", "59261-8"),
        limit=DiagnosticLimit("diabetes", 6.5),
    ),
)


def diagnostic_limits() -> dict[str, dict[str, float]]:
    """For each disease, the columns from which it is diagnosed, with their limits.

    >>> diagnostic_limits()["diabetes"]
    {'glucose_mg_dl': 126, 'hba1c_pct': 6.5}
    """
    limits: dict[str, dict[str, float]] = {}
    for measurement in MEASUREMENTS:
        if measurement.limit:
            disease, value = measurement.limit
            limits.setdefault(disease, {})[measurement.name] = value
    return limits
