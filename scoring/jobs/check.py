"""`check`: what stands between these records and their first scores. It changes nothing."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import Literal

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.db.sources import snapshot
from scoring.db.units import misfits
from scoring.models import MODELS
from scoring.settings import Settings


@dataclass(frozen=True)
class Finding:
    # A problem stops a job. A warning costs some records or some accuracy.
    level: Literal["ok", "warning", "problem"]
    subject: str
    finding: str
    remedy: str = ""


def check(connection: Connection, settings: Settings, progress: Progress = silent) -> list[Finding]:
    findings = [Finding("ok", "database", "Connected, and the schema is current.")]
    for model in MODELS.values():
        progress(f"Checking {model.name}", None)
        findings += _check_model(connection, settings, model)
    return findings


def _check_model(connection: Connection, settings: Settings, model: Model) -> Iterator[Finding]:
    with snapshot(connection, model, date.today()) as sources:
        found = [misfit for read in model.inputs for misfit in misfits(sources, read)]
    for misfit in found:
        yield Finding("problem", model.name, misfit.finding, misfit.remedy)
