"""For `check`: the values of a source that can be read, and are unlikely to be right.

Each test follows from what the source declares of a column, so a new source needs nothing here.
"""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

import polars as pl

from scoring.contract.sources import CONDITIONS, Source
from scoring.patient.diagnoses import ICD9, ICD10, SNOMED, codes_of, spelled

AT_THE_SOURCE = "Correct them at the source, or in a query that stands in for it."
_EARLIEST = date(1880, 1, 1)
_PERIODS = (("start_date", "end_date"), ("birth_date", "death_date"))
# For each kind of code: the systems that are understood, and the remedy for any other.
_CODE_SYSTEMS = {
    "diagnosis": (
        [ICD9, ICD10, SNOMED],
        "Set diagnosis_system to icd9cm, icd10cm or snomed. Until then they define no disease.",
    ),
    "drug": (["atc", "ndc", "rxnorm"], "Set drug_system to atc, ndc or rxnorm."),
}


class Doubt(NamedTuple):
    finding: str
    remedy: str = AT_THE_SOURCE


def count_doubts(source: Source, rows: pl.DataFrame, today: date) -> dict[Doubt, int]:
    counts = {}
    for finding, test in (*_odd_dates(source, today), *_impossible_values(source)):
        counts[Doubt(finding)] = rows.select(test.sum()).item()
    for kind, (systems, remedy) in _CODE_SYSTEMS.items():
        if f"{kind}_codes" in source.names:
            unknown = ~codes_of(rows, kind)["system"].is_in(systems)
            counts[Doubt(f"{kind} codes in an unknown system", remedy)] = int(unknown.sum())
    if source == CONDITIONS:
        written = rows.select(named=pl.col("code_system").fill_null(""), written="code")
        systems, _ = _CODE_SYSTEMS["diagnosis"]
        unknown = ~spelled(written, "diagnosis")["system"].is_in(systems)
        remedy = "Set code_system to icd9cm, icd10cm or snomed. Until then they define no disease."
        counts[Doubt("rows with no code, or one in an unknown system", remedy)] = int(unknown.sum())
    return counts


def _odd_dates(source: Source, today: date) -> Iterator[tuple[str, pl.Expr]]:
    dates = [column.name for column in source.columns if column.kind == "date"]
    for name in dates:
        yield f"{name} values before {_EARLIEST.year}", pl.col(name) < _EARLIEST
    for name in dates:
        # A period may well end in the future.
        if name != "end_date":
            yield f"{name} values in the future", pl.col(name) > today
    for start, end in _PERIODS:
        if start in dates and end in dates:
            yield f"rows whose {end} is before their {start}", pl.col(end) < pl.col(start)


def _impossible_values(source: Source) -> Iterator[tuple[str, pl.Expr]]:
    for column in source.columns:
        if column.plausible:
            outside = ~pl.col(column.name).is_between(*column.plausible)
            yield f"impossible {column.name} values, read as missing", outside
