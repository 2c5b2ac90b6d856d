"""Counting what `observations` holds. Postgres sends each distinct report once, with its count."""

from collections import Counter
from collections.abc import Iterator

import polars as pl
from sqlalchemy import ColumnElement, func, select, true

from scoring.contract.cells.cleaning import clean
from scoring.contract.inputs import RESULTS
from scoring.contract.sources import OBSERVATIONS, VISITS
from scoring.contract.vocabulary.observation_codes import MEANINGS
from scoring.db.bulk import read_parts
from scoring.db.connection import safe_errors
from scoring.db.sources.snapshot import Snapshot
from scoring.db.sources.texts import sendable
from scoring.patient.measurements import results
from scoring.patient.measurements.episodes import IS_ACUTE

# A longer one is cut, since it is no code.
_SHOWN_CHARACTERS = 40
_ROWS, _ABOUT, _NUMBER = pl.col("rows"), pl.col("about"), pl.col("number")


def tally(sources: Snapshot, chosen: ColumnElement[bool]) -> Iterator[pl.DataFrame]:
    """The columns of `results.read_reports`, with `rows`, `setting` and whether that `is_acute`."""
    for part in _distinct(sources, (*results.REPORT, "setting"), chosen):
        reports = part.with_columns(pl.col(results.REPORT).fill_null("")).with_row_index("report")
        counts = reports.select("report", _ROWS, "setting", is_acute=IS_ACUTE.fill_null(False))
        yield results.read_reports(reports).join(counts, on="report")


def count_usable_results(sources: Snapshot, chosen: ColumnElement[bool]) -> dict[str, int]:
    """Each measurement is counted apart, since a laboratory may recode just one test."""
    counts = Counter(dict.fromkeys((meaning.about for meaning in MEANINGS.values()), 0))
    counts["setting"] = 0
    for part in tally(sources, chosen):
        counts["setting"] += int(part.drop_nulls("setting")["rows"].sum())
        usable = part.filter(pl.col("fault").is_null(), ~pl.col("is_acute"), ~_is_impossible())
        counts.update(dict(usable.group_by(_ABOUT).agg(_ROWS.sum()).iter_rows()))
    return {f"{OBSERVATIONS.name}.{name}": count for name, count in counts.items()}


def count_unread(sources: Snapshot) -> Counter[str]:
    """The results with a known code that the models will read as missing, by the reason."""
    counts = Counter[str]()
    known = sources.relations[OBSERVATIONS].is_needed(RESULTS)
    fault = pl.when(_is_impossible()).then(pl.lit("with an impossible value")).otherwise("fault")
    for part in tally(sources, known):
        counts += results.count_unread(part.with_columns(fault=fault))
    return counts


def unknown_codes(sources: Snapshot) -> pl.DataFrame:
    """Each `code` that no model reads, its `rows`, and whether it `is_loinc`, commonest first."""
    codes = pl.concat(_distinct(sources, ("code_system", "code"), true())).with_row_index("report")
    unknown = codes.join(results.with_meanings(codes), on="report", how="anti")
    system, code = pl.col("code_system"), pl.col("code").fill_null("none")
    return (
        unknown.group_by(
            code=pl.concat_str(system, code, separator=" ", ignore_nulls=True).str.tail(
                _SHOWN_CHARACTERS
            )
        )
        .agg(_ROWS.sum(), is_loinc=system.str.contains("(?i)loinc").fill_null(False).all())
        .sort("rows", "code", descending=[True, False])
    )


def _is_impossible() -> pl.Expr:
    return pl.any_horizontal(
        (column.name == _ABOUT) & ~_NUMBER.is_between(*column.plausible)
        for column in VISITS.columns
        if column.plausible
    ).fill_null(False)


def _distinct(
    sources: Snapshot, names: tuple[str, ...], chosen: ColumnElement[bool]
) -> Iterator[pl.DataFrame]:
    """Each combination of these columns' values, with its number of `rows`, in bounded parts."""
    relation = sources.relations[OBSERVATIONS]
    connection = sources.connection_to(OBSERVATIONS)
    cells = (relation.rows.c[name].collate("C").label(name) for name in names)
    wanted = select(*cells).where(chosen).subquery()
    texts = (sendable(connection, OBSERVATIONS[name], wanted.c[name]) for name in names)
    counted = select(*texts, func.count()).group_by(*wanted.c)
    schema = pl.Schema({**dict.fromkeys(names, pl.String), "rows": pl.Int64})
    with safe_errors(OBSERVATIONS.name):
        for part in read_parts(connection, counted, schema):
            read = part.drop("rows")
            if not relation.ours:
                read = clean(OBSERVATIONS, read, compare=False).records
            yield read.with_columns(part["rows"])
