"""`check`: what stands between these records and their first scores. It changes nothing."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

import polars as pl
from sqlalchemy import Connection

from scoring.contract.model import Input, Model
from scoring.contract.progress import Progress, silent
from scoring.contract.sources import CLAIMS, PATIENTS, SOURCES, VISITS, Source
from scoring.db import migration, registry
from scoring.db.connection import safe_errors
from scoring.db.sources import inspection, sources_in_use
from scoring.db.sources.relations import Relations, UnusableSource
from scoring.db.sources.snapshot import Snapshot, count_orphans, snapshot
from scoring.db.sources.units import misfits
from scoring.errors import NightroundsError, NotReady
from scoring.jobs.training.train import read_training_records
from scoring.models import MODELS
from scoring.models.exams.features import count_impossible
from scoring.patient.diagnoses import ICD9, ICD10, SNOMED, codes_of
from scoring.settings import Settings

# A smaller table is read whole about as fast as through an index.
INDEX_FROM_ROWS = 10_000
_AT_THE_SOURCE = "Correct them at the source, or in a query that stands in for it."
_EARLIEST = date(1880, 1, 1)


@dataclass(frozen=True)
class Finding:
    # A problem stops a job. A warning costs some records, some accuracy or some time.
    level: Literal["ok", "warning", "problem"]
    subject: str
    finding: str
    remedy: str = ""


def check(connection: Connection, settings: Settings, progress: Progress = silent) -> list[Finding]:
    try:
        migration.require_current(connection)
    except NightroundsError as error:
        return [Finding("problem", "database", str(error))]
    with connection.begin():
        lacking = inspection.lacking_grants(connection)
    remedy = "Use a role that has nightrounds_job, from `nightrounds db roles`."
    findings = [
        Finding("problem", "database", f"This role may not {right}.", remedy) for right in lacking
    ]
    findings = findings or [
        Finding("ok", "database", "The schema is current, and this role may write results.")
    ]
    in_use = True
    try:
        with connection.begin():
            sources_in_use.require_same(connection, settings)
    except sources_in_use.OtherSources as error:
        findings.append(Finding("problem", "settings", error.finding, error.remedy))
        in_use = False
    # Sources that are not in use are checked too, since that is when they are being written.
    relations, broken = Relations(connection, settings, in_use_only=False), set()
    for source in SOURCES.values():
        progress(f"Checking {source.name}", None)
        try:
            with safe_errors(source.name), snapshot(relations, [source], date.max) as sources:
                found = list(_check_source(sources, source, settings.today()))
        except UnusableSource as error:
            found = [Finding("problem", source.name, error.finding, error.remedy)]
        except NightroundsError as error:
            found = [Finding("problem", source.name, str(error), "Check its grants and its query.")]
        findings += found
        if any(one.level == "problem" for one in found):
            broken.add(source)
            if source == PATIENTS:
                return findings
    if not in_use:
        return findings
    for model in MODELS.values():
        if not broken & {*model.sources, *(read.source for read in model.training_inputs)}:
            progress(f"Checking the {model.name} model", None)
            findings += _check_model(connection, settings, model)
    return findings


def _check_source(sources: Snapshot, source: Source, today: date) -> Iterator[Finding]:
    relation, name, rows = sources.relations[source], source.name, sources.count(source)
    absent = f" It lacks {', '.join(relation.absent)}." if relation.absent and rows else ""
    place = f"ehr.{name}" if relation.ours else "the site's own source"
    if not rows and source == PATIENTS:
        yield Finding("problem", name, f"No rows in {place}.", "Import them, or name a source.")
        return
    yield Finding("ok", name, f"{rows:,} rows in {place}.{absent}")
    counts, remedies = Counter[str](), {}
    for part in sources.parts(Input(source, source.names)):
        counts += part.counts
        for finding, (count, remedies[finding]) in _doubts(source, part.records, today).items():
            counts[finding] += count
    if relation.keyed:
        counts["keys that are on more than one row"] = inspection.count_repeated_keys(
            sources, source
        )
    if source.names_a_patient:
        orphans = count_orphans(
            sources.connection, relation.select, sources.relations[PATIENTS].select
        )
        counts["rows whose patient is not in patients, which are set aside"] = orphans
    for finding, count in (+counts).items():
        yield Finding(
            "warning",
            name,
            f"{finding[0].upper()}{finding[1:]}: {count:,}.",
            remedies.get(finding, _AT_THE_SOURCE),
        )
    for misfit in misfits(sources, Input(source, source.names)):
        yield Finding("problem", name, misfit.finding, misfit.remedy)
    key = "note_id" if "note_id" in source.names else "patient_id"
    if rows >= INDEX_FROM_ROWS and any(source in model.sources for model in MODELS.values()):
        for table in inspection.unindexed(sources, source, key):
            finding = f"Each batch would read all of {table}, to find its rows by {key}."
            yield Finding("warning", name, finding, f"Index the column that holds {key}.")


def _doubts(source: Source, rows: pl.DataFrame, today: date) -> dict[str, tuple[int, str]]:
    """Each finding's count and remedy."""
    dates = [column.name for column in source.columns if column.kind == "date"]
    tests = {f"{name} values before {_EARLIEST.year}": pl.col(name) < _EARLIEST for name in dates}
    tests |= {
        f"{name} values in the future": pl.col(name) > today for name in dates if name != "end_date"
    }
    for start, end in (("start_date", "end_date"), ("birth_date", "death_date")):
        if end in dates:
            tests[f"rows whose {end} is before their {start}"] = pl.col(end) < pl.col(start)
    counts = {name: rows.select(test.sum()).item() for name, test in tests.items()}
    counts |= count_impossible(rows) if source == VISITS else {}
    found = {finding: (count, _AT_THE_SOURCE) for finding, count in counts.items()}
    if source == CLAIMS:
        others = ~codes_of(rows, "diagnosis")["system"].is_in([ICD9, ICD10, SNOMED])
        remedy = (
            "Set diagnosis_system to icd9cm, icd10cm or snomed. Until then they define no disease."
        )
        found["diagnosis codes in an unknown system"] = int(others.sum()), remedy
        others = ~codes_of(rows, "drug")["system"].is_in(["atc", "ndc", "rxnorm"])
        found["drug codes in an unknown system"] = (
            int(others.sum()),
            "Set drug_system to atc, ndc or rxnorm.",
        )
    return found


def _check_model(connection: Connection, settings: Settings, model: Model) -> Iterator[Finding]:
    with connection.begin():
        active = registry.active(connection, model)
    instead = "" if active else "A version from elsewhere can still score: see `models import`."
    try:
        records = read_training_records(connection, settings, model)
        counts = model.census(records, settings.training_options())
    except NotReady as error:
        yield Finding("warning", model.name, str(error), instead)
        return
    for outcome, census in counts.items():
        found = (
            f"{outcome}: {census.eligible:,} eligible patients with a known outcome, "
            f"of whom {census.having:,} had it."
        )
        if census.shortfall:
            yield Finding("warning", model.name, f"{found} {census.shortfall}", instead)
        else:
            yield Finding("ok", model.name, f"{found} That is enough to train.")
