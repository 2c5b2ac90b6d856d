"""Observations, which come one to a row and as they were reported, as columns in our units.

code      value    unit          about            number
29463-7   176.4    [lb_av]       weight_kg        80.0
14771-0   5,5                    glucose_mg_dl    99.1     the code implies mmol/L
85354-9   120/80   mm[Hg]        systolic_bp      120.0
                                 diastolic_bp     80.0
"""

from collections import Counter

import polars as pl

from scoring.contract.sources import VISITS
from scoring.contract.vocabulary.code_systems import systems_named
from scoring.contract.vocabulary.observation_codes import (
    ANY_SYSTEM,
    BLOOD_PRESSURE,
    FAMILY_HISTORY,
    GESTATIONAL_AGE,
    MEANINGS,
    OURS,
    RELATIVES_DISEASE,
    Meaning,
)
from scoring.patient.measurements import answers
from scoring.patient.measurements.columns import NUMBERS
from scoring.patient.measurements.quantities import read_numbers, read_plain_numbers

# What is reported. A hospital repeats itself, so each distinct report is read once.
REPORT = ["code_system", "code", "value", "unit"]
_READ = pl.Schema(
    {
        "report": pl.UInt32,
        "about": pl.String,
        "number": pl.Float64,
        "answer": pl.String,
        "fault": pl.String,
    }
)
_SUBJECTS = pl.Enum(sorted({meaning.about for meaning in MEANINGS.values()}))
_MEANINGS = pl.DataFrame(
    list(MEANINGS.values()), dict.fromkeys(Meaning._fields, pl.String), orient="row"
).rename({"unit": "implied_unit"})
_PRESSURES = r"^\s*(?<systolic_bp>[^/]+?)\s*/\s*(?<diastolic_bp>[^/]+)$"
_VALUE, _UNIT, _ABOUT = pl.col("value"), pl.col("unit"), pl.col("about")


def read_results(observations: pl.DataFrame) -> pl.DataFrame:
    """`patient_id`, `visit_date` and what each result is `about`.

    Each has a `number`, an `answer`, or the `fault` for which it has neither.
    """
    reports = observations.with_row_index("place").group_by(REPORT).agg("place")
    reports = reports.with_columns(pl.col(REPORT).fill_null("")).with_row_index("report")
    read = read_reports(reports.drop("place")).cast({"about": _SUBJECTS})
    places = reports["place"].gather(read["report"])
    read = read.drop("report").with_columns(places).explode("place", empty_as_null=False)
    days = observations.select("patient_id", visit_date="observation_date")
    return days[read["place"]].hstack(read.drop("place"))


def read_reports(reports: pl.DataFrame) -> pl.DataFrame:
    """What each numbered `report` says. One that is empty, or has another code, gives no row."""
    plain, others = read_plain_numbers(_split_pressures(with_meanings(reports)))
    parts = [_READ.to_frame(), plain]
    for (about,), rows in others.group_by("about"):
        if about in NUMBERS:
            parts.append(read_numbers(VISITS[about], rows))
        elif about == GESTATIONAL_AGE:
            parts.append(rows.select("report", "about", number=answers.weeks(_VALUE, _UNIT)))
        else:
            parts.append(answers.read_answers(about, rows))
    read = pl.concat(parts, how="diagonal")
    return read.with_columns(_ABOUT.replace(RELATIVES_DISEASE, FAMILY_HISTORY))


def with_meanings(reports: pl.DataFrame) -> pl.DataFrame:
    """Those whose code we know, each with what it is `about`, an `implied_unit` and an `answer`."""
    system, named = pl.col("system"), pl.col("named")
    # A site's own code may happen to be written like one of these.
    in_its_system = (system == ANY_SYSTEM) | named.is_in(["", OURS]) | named.str.starts_with(system)
    reports = reports.with_columns(named=systems_named(reports["code_system"]))
    return reports.join(_MEANINGS, on="code").filter(in_its_system).drop("named")


def _split_pressures(reports: pl.DataFrame) -> pl.DataFrame:
    """A value such as 120/80 becomes two results. A panel's own row often has no value."""
    is_panel = _ABOUT == BLOOD_PRESSURE
    panels = reports.filter(is_panel)
    halves = [
        panels.with_columns(
            about=pl.lit(name),
            # What is no pair must not be read as both pressures.
            value=_VALUE.str.extract_groups(_PRESSURES)
            .struct[name]
            .fill_null(_VALUE.str.replace(r"\d", "?")),
            implied_unit=pl.lit(VISITS[name].unit),
        )
        for name in ("systolic_bp", "diastolic_bp")
    ]
    return pl.concat([reports.remove(is_panel), *halves])


def count_unread(results: pl.DataFrame) -> Counter[str]:
    """Each result counts as one, unless it stands for so many `rows`."""
    each = pl.col("rows") if "rows" in results else pl.col("fault").is_not_null().alias("rows")
    faults = results.drop_nulls("fault").group_by("about", "fault").agg(each.sum())
    return Counter(
        {f"{about} results {why}, read as missing": n for about, why, n in faults.rows()}
    )
