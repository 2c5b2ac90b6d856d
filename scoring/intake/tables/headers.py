"""From a file's header to our columns."""

import re
from dataclasses import dataclass, field
from functools import cache

from scoring.contract.sources import CLAIMS, Source
from scoring.contract.units import SAME_UNIT, Conversion, spelling

# dx1, dx2 and their like, which may stand beside diagnosis_codes itself.
_DIAGNOSES = re.compile(r"(?:dx|diag|diagnosis|diagnosiscode)\d{1,2}|diagnosiscodes")


@dataclass
class Header:
    # Where each column is. A diagnosis may be spread over several places.
    places: dict[str, list[int]] = field(default_factory=dict)
    # From the unit that a column's header names.
    conversions: dict[str, Conversion] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    twice: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def read_header(source: Source, cells: list[str]) -> Header:
    """A cell names a column only as a whole: by our name, or by a measurement's stem and a unit.

    >>> from scoring.contract.sources import VISITS
    >>> header = read_header(VISITS, ["Visit ID", "Weight (lb)", "weight_change"])
    >>> header.places, header.unknown
    ({'visit_id': [0], 'weight_kg': [1]}, ['weight_change'])
    """
    header = Header()
    known = _spellings(source)
    for at, cell in enumerate(cells):
        spelled = spelling(cell)
        if source == CLAIMS and _DIAGNOSES.fullmatch(spelled):
            header.places.setdefault("diagnosis_codes", []).append(at)
        elif spelled in known:
            name, conversion = known[spelled]
            if name in header.places:
                header.twice.append(name)
            header.places[name] = [at]
            header.conversions[name] = conversion
        elif spelled:
            header.unknown.append(cell.strip())
    header.missing = [name for name in source.required if name not in header.places]
    return header


@cache
def _spellings(source: Source) -> dict[str, tuple[str, Conversion]]:
    """Each header that we know, with its column and the conversion of its unit."""
    known = {spelling(name): (name, SAME_UNIT) for name in source.names}
    for column in source.columns:
        if column.measurement:
            for unit, conversion in column.measurement.conversions.items():
                known[spelling(column.measurement.stem) + unit] = (column.name, conversion)
    return known
