"""`check`: what stands between these records and their first scores. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Literal

from sqlalchemy import Connection

from scoring.contract.model import Input, Model
from scoring.contract.progress import Progress, silent
from scoring.contract.site_outcomes import differences
from scoring.contract.sources import OBSERVATIONS, PATIENTS, SOURCES, Source
from scoring.db import migration, registry
from scoring.db.connection import safe_errors
from scoring.db.sources import inspection, results, sources_in_use
from scoring.db.sources.relations import Relations, UnusableSource
from scoring.db.sources.snapshot import Snapshot, count_orphans, snapshot
from scoring.db.sources.standards import omop
from scoring.db.sources.units import WrongUnit, misfits
from scoring.errors import NightroundsError, NotReady
from scoring.jobs.doubts import Doubt, count_doubts
from scoring.jobs.omop_usage import describe_usage
from scoring.jobs.training.census import take_census
from scoring.models import MODELS
from scoring.settings import Settings

# A smaller table is read whole about as fast as through an index.
INDEX_FROM_ROWS = 10_000
# A hospital's records change every day, so a standby with no newer change may have been cut off.
_STANDBY_LAG = timedelta(days=2)
_CODES_LISTED = 10

Level = Literal["ok", "warning", "problem"]


@dataclass(frozen=True)
class Finding:
    # A problem stops a job. A warning costs some records, some accuracy or some time.
    level: Level
    subject: str
    finding: str
    remedy: str = ""


def check(connection: Connection, settings: Settings, progress: Progress = silent) -> list[Finding]:
    try:
        migration.require_current(connection)
    except NightroundsError as error:
        return [Finding("problem", "database", str(error))]
    other_sources = _check_settings(connection, settings)
    findings = _check_grants(connection) + other_sources

    # Sources that are not in use are checked too, since that is when they are being written.
    relations = Relations(connection, settings, in_use_only=False)
    if settings.source_database_url:
        findings.append(_check_source_database(relations))
        if findings[-1].level == "problem":
            return findings
    broken = set()
    for source in SOURCES.values():
        progress(f"Checking {source.name}", None)
        found = _check_source(relations, source, settings.today())
        findings += found
        # A source that can be read is "ok" first, whatever is then found in it.
        if not any(finding.level == "ok" for finding in found):
            broken.add(source)
        if PATIENTS in broken:
            # Every other source is checked against this one.
            return findings
    if settings.omop_schema and not broken:
        progress("Checking what is used of OMOP", None)
        findings += _check_omop(relations, settings.omop_schema)
    if other_sources:
        return findings

    for model in MODELS.values():
        if not any(read.source in broken for read in (*model.inputs, *model.training_inputs)):
            progress(f"Checking the {model.name} model", None)
            findings += _check_model(connection, settings, model)
    return findings


def _check_grants(connection: Connection) -> list[Finding]:
    with connection.begin():
        lacking = inspection.lacking_grants(connection)
    if not lacking:
        return [
            Finding("ok", "database", "The schema is current, and this role may write results.")
        ]
    remedy = "Use a role that has nightrounds_job, from `nightrounds db roles`."
    return [
        Finding("problem", "database", f"This role may not {right}.", remedy) for right in lacking
    ]


def _check_settings(connection: Connection, settings: Settings) -> list[Finding]:
    """A problem if they name other sources than the database is scored from."""
    try:
        with connection.begin():
            sources_in_use.require_same(connection, settings)
    except sources_in_use.OtherSources as error:
        return [Finding("problem", "settings", error.finding, error.remedy)]
    return []


def _check_source_database(relations: Relations) -> Finding:
    subject = "source database"
    try:
        with relations.source_connection() as theirs, theirs.begin():
            is_standby, replayed = inspection.last_replayed(theirs)
    except NightroundsError as error:
        return Finding("problem", subject, str(error))
    if not is_standby:
        return Finding("ok", subject, "It answers.")
    if replayed is None:
        return Finding("ok", subject, "It is a standby, and has had no change since it started.")
    when = f"{replayed.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    found = f"It is a standby, and its last change was made at {when}."
    if datetime.now(UTC) - replayed > _STANDBY_LAG:
        return Finding("warning", subject, found, "Check that it still follows its primary.")
    return Finding("ok", subject, found)


def _check_omop(relations: Relations, schema: str) -> Iterator[Finding]:
    try:
        with relations.source_connection() as theirs, safe_errors("OMOP"), theirs.begin():
            usage = omop.usage(theirs, schema)
    except NightroundsError as error:
        yield Finding("warning", schema, f"What is used of it could not be counted. {error}")
        return
    for table, words, is_doubtful in describe_usage(usage):
        if is_doubtful:
            yield Finding("warning", f"{schema}.{table}", words, "Map more of them to concepts.")
        else:
            yield Finding("ok", f"{schema}.{table}", words)


def _check_source(relations: Relations, source: Source, today: date) -> list[Finding]:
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


def _check_model(connection: Connection, settings: Settings, model: Model) -> Iterator[Finding]:
    with connection.begin():
        active = registry.active(connection, model)
    if active and isinstance(active.card_or_fault, registry.Fault):
        yield Finding("problem", model.name, active.card_or_fault.message)
    elif active and model.takes_site_outcomes:
        yield from _check_outcomes(settings, active)
    instead = "" if active else "A version from elsewhere can still score: see `models import`."
    try:
        counts, one_in = take_census(connection, settings, model)
    except WrongUnit:
        # That has been reported with its source.
        return
    except NotReady as error:
        yield Finding("warning", model.name, str(error), instead)
        return
    for outcome, census in counts.items():
        found = (
            f"{outcome}: {census.eligible:,} eligible patients with a known outcome, "
            f"of whom {census.having:,} had it."
        )
        if one_in > 1:
            found += f" These are estimates, from one patient in {one_in:,}."
        if census.shortfall:
            yield Finding("warning", model.name, f"{found} {census.shortfall}", instead)
        else:
            yield Finding("ok", model.name, f"{found} That is enough to train.")


def _check_outcomes(settings: Settings, active: registry.Version) -> Iterator[Finding]:
    if changes := differences(settings.outcomes, active.card.options.outcomes):
        finding = (
            f"The outcomes in the settings differ from those of {active.model_version}, "
            f"which still decides what is scored: {', '.join(changes)}."
        )
        yield Finding("warning", active.model, finding, f"Run `train {active.model} --activate`.")
