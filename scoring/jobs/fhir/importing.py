"""FHIR's part of `import`: the files, what was written, and the notices."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.progress import Progress
from scoring.contract.sources import SOURCES
from scoring.db import bulk
from scoring.db.fhir import ledger
from scoring.db.schema import fhir_aliases, fhir_resources
from scoring.db.sources.staging import Written
from scoring.intake.fhir.reading import Options, Remark
from scoring.intake.tables.files import ImportOptions, SourceFile
from scoring.jobs.fhir.loading import Loader
from scoring.settings import Settings

# What becomes of a resource that refers to one of these, until that is imported.
_MEANWHILE = {
    "Patient": "they are not stored",
    "Encounter": "they lack its setting, and its date if they have none of their own",
    "Medication": "they are stored only if the reference names the drug",
    "Condition": "their claims lack that diagnosis",
}


def import_fhir(
    connection: Connection,
    settings: Settings,
    paths: list[Path],
    options: ImportOptions,
    progress: Progress,
    notices: list[str],
) -> dict[SourceFile, Written]:
    """What was written to each table, under the folder that holds the files. Adds to `notices`."""
    today = settings.today().isoformat()
    charset = options.encoding or "UTF-8"
    zone = settings.time_zone.key if settings.time_zone else None
    loader = Loader(connection, Options(zone, today, charset), paths)
    loader.load(partial(progress, "Reading FHIR"))
    bulk.analyze(connection, fhir_resources, fhir_aliases)

    is_mixed = len({path.is_absolute() for path in paths}) > 1
    folder = Path(os.path.commonpath([path.absolute() if is_mixed else path for path in paths]))
    notices += _notices(connection, loader)
    return {
        SourceFile(folder, source, options): Written(n["added"], n["changed"], n["unchanged"])
        for source in SOURCES.values()
        if (n := loader.records.counts.get(source))
    }


def _notices(connection: Connection, loader: Loader) -> Iterator[str]:
    if not loader.resources and not loader.skipped:
        yield "The FHIR files hold no resource. Check that the export finished."
    if skipped := loader.skipped:
        yield f"Resources of types that are not read: {_listed(skipped)}."
    by_remark: dict[Remark, dict[str, int]] = defaultdict(dict)
    for (remark, kind), count in loader.remarks.items():
        by_remark[remark][kind] = count
    for remark, kinds in by_remark.items():
        yield f"Resources {remark}: {_listed(kinds)}."
    for kind, count in ledger.count_lacking(connection, _MEANWHILE).items():
        if count:
            yield (
                f"Resources whose {kind} is in no import so far: {count:,}. "
                f"Until it is, {_MEANWHILE[kind]}."
            )
    counts = loader.records.counts
    if removed := {source.name: n["removed"] for source, n in counts.items() if n["removed"]}:
        yield f"Rows removed, as their resources no longer give them: {_listed(removed)}."
    if ahead := +loader.ahead:
        yield (
            f"Rows dated in the future: {_listed(ahead)}. They are stored, but no model reads a "
            "record before its date, so they give no score yet. If the dates were shifted to hide "
            "who the patients are, shift them back into the past and import again."
        )


def _listed(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{name} ({count:,})" for name, count in sorted(counts.items()))
