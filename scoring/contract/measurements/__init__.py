"""What is measured at a visit. Each measurement is one entry in `physical` or `laboratory`.

An entry gives the column of `visits`, the headers and units that `import` takes, the codes that
are read from `observations`, and an attribute of the exams model. A new one also needs a migration
that adds its column to `ehr.visits`.
"""

from scoring.contract.measurements.laboratory import LABORATORY
from scoring.contract.measurements.measurement import DiagnosticLimit, Measurement, Range, Steady
from scoring.contract.measurements.physical import PHYSICAL

__all__ = ["MEASUREMENTS", "DiagnosticLimit", "Measurement", "Range", "Steady", "diagnostic_limits"]

MEASUREMENTS: tuple[Measurement, ...] = (*PHYSICAL, *LABORATORY)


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
