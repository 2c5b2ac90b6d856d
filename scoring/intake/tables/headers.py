"""From a file's header to our columns."""

import re
import unicodedata
from dataclasses import dataclass, field
from functools import cache

from scoring.contract.sources import CLAIMS, Source
from scoring.contract.units import Conversion

_NUMBERED = re.compile(r"(?:dx|diag|diagnosis|diagnosiscode)\d{1,2}")


@dataclass
class Header:
    # Where each column is. A diagnosis may be spread over several places.
    places: dict[str, list[int]] = field(default_factory=dict)
    conversions: dict[str, Conversion] = field(default_factory=dict)
    unknown: list[str] = field(default_factory=list)
    twice: list[str] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)


def read_header(source: Source, cells: list[str]) -> Header:
    header, spellings = Header(), _spellings(source)
    for at, cell in enumerate(cells):
        plain = _plain(cell)
        if source == CLAIMS and (_NUMBERED.fullmatch(plain) or plain == "diagnosiscodes"):
            header.places.setdefault("diagnosis_codes", []).append(at)
        elif plain in spellings:
            name, header.conversions[name] = spellings[plain]
            if name in header.places:
                header.twice.append(name)
            header.places[name] = [at]
        elif plain:
            header.unknown.append(cell.strip())
    header.missing = [c.name for c in source.columns if c.required and c.name not in header.places]
    return header


@cache
def _spellings(source: Source) -> dict[str, tuple[str, Conversion]]:
    spellings = {_plain(name): (name, Conversion()) for name in source.names}
    for column in source.columns:
        if column.measurement:
            for unit, conversion in column.measurement.conversions.items():
                spellings[_plain(column.measurement.stem) + unit] = (column.name, conversion)
    return spellings


def _plain(cell: str) -> str:
    """ "Weight (lb)", "WEIGHT_LB" and "weightLb" are one name."""
    folded = unicodedata.normalize("NFKC", cell).lower()
    return re.sub(r"[\W_]", "", folded.replace("%", "pct"))
