"""From a file's header to our columns."""

import re
from dataclasses import dataclass, field
from functools import cache

from scoring.contract.site import NO_MAPPING, SiteMapping
from scoring.contract.sources import Source
from scoring.contract.vocabulary.units import SAME_UNIT, Conversion, spelling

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


def read_header(source: Source, cells: list[str], mapping: SiteMapping = NO_MAPPING) -> Header:
    """A cell names a column only as a whole: by our name, or by a measurement's stem and a unit.

    A name that the site has mapped comes before ours.

    >>> from scoring.contract.sources import VISITS
    >>> header = read_header(VISITS, ["Visit ID", "Weight (lb)", "weight_change"])
    >>> header.places, header.unknown
    ({'visit_id': [0], 'weight_kg': [1]}, ['weight_change'])
    """
    header = Header()
    known = _spellings(source)
    mapped = _mapped_places(source, cells, mapping, header)
    for at, cell in enumerate(cells):
        spelled = spelling(cell)
        if at in mapped:
            continue
        if "diagnosis_codes" in source.names and _DIAGNOSES.fullmatch(spelled):
            header.places.setdefault("diagnosis_codes", []).append(at)
        elif spelled in known:
            name, conversion = known[spelled]
            if name in mapped.values():
                header.unknown.append(cell.strip())
                continue
            if name in header.places:
                header.twice.append(name)
            header.places[name] = [at]
            header.conversions[name] = conversion
        elif spelled:
            header.unknown.append(cell.strip())
    # A mapped name that is absent beside an unknown one is likelier mistyped than left out.
    needed = dict.fromkeys((*source.required, *(mapping.columns if header.unknown else ())))
    header.missing = [
        mapping.columns.get(name, name) for name in needed if name not in header.places
    ]
    if source.one_of and not set(source.one_of) & set(header.places):
        header.missing.append(" or ".join(source.one_of))
    return header


def _mapped_places(
    source: Source, cells: list[str], mapping: SiteMapping, header: Header
) -> dict[int, str]:
    """Put the site's own names in the header, and give the column at each of their places."""
    mapped = {}
    for name, theirs in mapping.columns.items():
        places = [at for at, cell in enumerate(cells) if spelling(cell) == spelling(theirs)]
        if len(places) > 1:
            header.twice.append(theirs)
        if places:
            header.places[name] = places[:1]
            mapped[places[0]] = name
            # The site's name may still say the unit, as "Weight (lb)" does.
            column, conversion = _spellings(source).get(spelling(theirs), (name, SAME_UNIT))
            header.conversions[name] = conversion if column == name else SAME_UNIT
    return mapped


@cache
def _spellings(source: Source) -> dict[str, tuple[str, Conversion]]:
    """Each header that we know, with its column and the conversion of its unit."""
    known = {spelling(name): (name, SAME_UNIT) for name in source.names}
    for column in source.columns:
        if column.measurement:
            for unit, conversion in column.measurement.conversions.items():
                known[spelling(column.measurement.stem) + unit] = (column.name, conversion)
    return known
