"""`check`: what stands between these records and their first scores. It changes nothing."""

from collections.abc import Iterator
from datetime import UTC

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.site_outcomes import differences
from scoring.contract.sources import PATIENTS, SOURCES
from scoring.db import migration, registry
from scoring.db.connection import safe_errors
from scoring.db.sources import inspection, sources_in_use
from scoring.db.sources.relations import Relations
from scoring.db.sources.standards import omop
from scoring.db.sources.units import WrongUnit
from scoring.errors import NightroundsError, NotReady
from scoring.jobs.check.census import take_census
from scoring.jobs.check.finding import Finding
from scoring.jobs.check.sources import check_source
from scoring.jobs.omop_usage import describe_usage
from scoring.jobs.training.records import NothingToLearn
from scoring.models import MODELS
from scoring.settings import Settings

__all__ = ["Finding", "check"]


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
        found = check_source(relations, source, settings.today())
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
            is_behind = inspection.days_behind(theirs)
    except NightroundsError as error:
        return Finding("problem", subject, str(error))
    if not is_standby:
        return Finding("ok", subject, "It answers.")
    if replayed is None:
        return Finding("ok", subject, "It is a standby, and has had no change since it started.")
    when = f"{replayed.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
    found = f"It is a standby, and its last change was made at {when}."
    if is_behind:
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


def _check_model(connection: Connection, settings: Settings, model: Model) -> Iterator[Finding]:
    with connection.begin():
        active = registry.active(connection, model)
    if active and isinstance(active.card_or_fault, registry.Fault):
        yield Finding("problem", model.name, active.card_or_fault.message)
    elif active and model.takes_site_outcomes:
        yield from _check_outcomes(settings, active)
    instead = "" if active else "`train --activate` serves a starter, where there is one."
    try:
        counts, one_in = take_census(connection, settings, model)
    except WrongUnit:
        # That has been reported with its source.
        return
    except NothingToLearn as error:
        yield Finding("warning", model.name, str(error))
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
