"""The nightly job: score the subjects that changed, and bring the patient record up to date."""

from collections.abc import Sequence
from datetime import date
from itertools import chain

from pydantic import SecretStr
from sqlalchemy import Connection

from scoring.contract.progress import Progress, silent
from scoring.contract.record import RECORD
from scoring.db import registry
from scoring.db.connection import database_url, safe_errors
from scoring.db.results import history, runs
from scoring.db.sources.relations import Relations
from scoring.errors import NightroundsError, NotReady
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.nightly.definitions import reads_conditions
from scoring.jobs.nightly.night import Night, RunOptions
from scoring.jobs.nightly.workers import Workers
from scoring.models import MODELS
from scoring.settings import Settings

__all__ = ["RunOptions", "run"]

_USUAL = RunOptions()


def run(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    options: RunOptions = _USUAL,
    progress: Progress = silent,
) -> Summary[runs.Run]:
    """Score with each model's active version. The patient record follows, whichever are named."""
    # Workers get the URL itself, so that none of them starts the embedded server.
    settings = settings.model_copy(update={"database_url": SecretStr(database_url(settings))})
    relations = Relations(connection, settings)
    models = [name for name in dict.fromkeys(names or MODELS) if name != RECORD.name]
    # The notes come first, since what they state bears on the other scores.
    models.sort(key=lambda name: name in MODELS and reads_conditions(MODELS[name]))
    lenient = bool(options.unless_since) or not names
    with Workers(options.workers, options.dask) as workers:
        night = Night(relations, options, workers, progress)
        summary = for_each_model(models, night.run_model, lenient) if models else Summary()
        try:
            with safe_errors():
                full = options.full and (not names or RECORD.name in names)
                summary.record = night.keep_record(full)
        except Exception as error:
            summary.fail(RECORD.name, error)
        _tally_month(connection, summary, night.as_of)
        summary.shadows = _run_shadows(night, models)
    return summary


def _run_shadows(night: Night, models: list[str]) -> Summary[runs.Run]:
    """They come last, and no failure of theirs is the night's."""
    trials = Summary[runs.Run]()
    try:
        with safe_errors(), night.connection.begin():
            found = [registry.shadows_of(night.connection, MODELS[name]) for name in models]
    except NightroundsError as error:
        trials.fail("shadow versions", error)
        return trials
    for version in chain.from_iterable(found):
        name = version.model_version
        try:
            with safe_errors():
                trials.done.append(night.run_shadow(MODELS[version.model], name))
        except NotReady as error:
            trials.skipped[name] = str(error)
        except Exception as error:
            trials.fail(name, error)
    return trials


def _tally_month(connection: Connection, summary: Summary[runs.Run], day: date) -> None:
    if not summary.done:
        return
    try:
        with safe_errors(), connection.begin():
            outcomes = registry.declared_outcomes(connection, *(run.model for run in summary.done))
            history.tally_month(connection, outcomes, day)
    except NightroundsError as error:
        summary.fail("risk_monthly", error)
