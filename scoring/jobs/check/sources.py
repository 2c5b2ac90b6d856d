"""What `check` finds in one source's rows."""

from collections import Counter
from collections.abc import Iterator
from datetime import date

from scoring.contract.inputs import Input
from scoring.contract.sources import OBSERVATIONS, PATIENTS, Source
from scoring.db.connection import safe_errors
from scoring.db.sources import inspection, results
from scoring.db.sources.relations import Relations, UnusableSource
from scoring.db.sources.snapshot import Snapshot, count_orphans, snapshot
from scoring.db.sources.units import misfits
from scoring.errors import NightroundsError
from scoring.jobs.check.doubts import Doubt, count_doubts
from scoring.jobs.check.finding import Finding, Level
from scoring.models import MODELS

# A smaller table is read whole about as fast as through an index.
INDEX_FROM_ROWS = 10_000
_CODES_LISTED = 10


def check_source(relations: Relations, source: Source, today: date) -> list[Finding]:
    try:
        with safe_errors(source.name), snapshot(relations, [source], date.max) as sources:
            return list(_check_rows(sources, source, today))
    except UnusableSource as error:
        return [Finding("problem", source.name, error.finding, error.remedy)]
    except NightroundsError as error:
        return [Finding("problem", source.name, str(error), "Check its grants and its query.")]


def _check_rows(sources: Snapshot, source: Source, today: date) -> Iterator[Finding]:
    name = source.name
    relation = sources.relations[source]
    rows = sources.count(source)
    theirs = "the source database" if relation.remote else "the site's own source"
    place = f"ehr.{name}" if relation.ours else theirs
    if not rows and source == PATIENTS:
        yield Finding("problem", name, f"No rows in {place}.", "Import them, or name a source.")
        return
    absent = f" It lacks {', '.join(relation.absent)}." if relation.absent and rows else ""
    yield Finding("ok", name, f"{rows:,} rows in {place}.{absent}")
    if relation.remote and (unread := inspection.count_ours(sources, source)):
        finding = f"Rows of our own ehr.{name}, which are not read: {unread:,}."
        yield Finding("warning", name, finding, "Put them in the source database if they count.")
    for (finding, remedy), count in _count_faults(sources, source, today).items():
        if count:
            yield Finding("warning", name, f"{finding[0].upper()}{finding[1:]}: {count:,}.", remedy)
    if source == OBSERVATIONS:
        yield from _check_result_codes(sources)
    for misfit in misfits(sources, Input(source, source.names)):
        yield Finding("problem", name, misfit.finding, misfit.remedy)
    if rows >= INDEX_FROM_ROWS:
        yield from _check_indexes(sources, source)


def _check_result_codes(sources: Snapshot) -> Iterator[Finding]:
    name = OBSERVATIONS.name
    for why, count in results.count_unread(sources).items():
        remedy = "Correct them at the source, or give a unit in observation_map."
        yield Finding("warning", name, f"{why}: {count:,}.", remedy)
    unknown = results.unknown_codes(sources)
    if unknown.is_empty():
        return
    commonest = ", ".join(
        f"{code} ({rows:,})" for code, rows, _ in unknown.head(_CODES_LISTED).rows()
    )
    finding = (
        f"Results with a code that no model reads: {unknown['rows'].sum():,}. "
        f"The commonest of {unknown.height:,}: {commonest}."
    )
    # A hospital has thousands of standard tests that are of no use here.
    level: Level = "ok" if unknown["is_loinc"].all() else "warning"
    yield Finding(
        level, name, finding, "Map any that is one of our measurements in observation_map."
    )


def _count_faults(sources: Snapshot, source: Source, today: date) -> Counter[Doubt]:
    counts = Counter[Doubt]()
    for part in sources.parts(Input(source, source.names)):
        counts.update({Doubt(finding): count for finding, count in part.counts.items()})
        counts.update(count_doubts(source, part.records, today))
    relation = sources.relations[source]
    if relation.keyed:
        repeated = inspection.count_repeated_keys(sources, source)
        counts[Doubt("keys that are on more than one row")] = repeated
    if source.names_a_patient:
        patients = sources.patients_beside(source)
        orphans = count_orphans(sources.connection_to(source), relation.rows, patients)
        counts[Doubt("rows whose patient is not in patients, which are set aside")] = orphans
    return counts


def _check_indexes(sources: Snapshot, source: Source) -> Iterator[Finding]:
    """A batch finds its rows by the key of its model's subjects."""
    keys = {model.subject_key for model in MODELS.values() if source in model.sources}
    for key in sorted(keys):
        for table in inspection.unindexed(sources, source, key):
            finding = f"Each batch would read all of {table}, to find its rows by {key}."
            yield Finding("warning", source.name, finding, f"Index the column that holds {key}.")
