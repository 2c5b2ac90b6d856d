"""`evaluate`: cross-validation of a model, a test of a version, and past scores' outcomes."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl
from sqlalchemy import Connection

from scoring.contract.batches import all_patients, batches_of
from scoring.contract.evidence import Table
from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.version import EvaluationOptions
from scoring.db import registry
from scoring.db.connection import safe_errors
from scoring.db.demo import is_demo
from scoring.db.results import history
from scoring.errors import NightroundsError, NotReady
from scoring.evaluation.validation import tables_of
from scoring.jobs.approval.replay import Past, Replay, Stored
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.scorers import tonights_scorer
from scoring.jobs.training import monitoring
from scoring.jobs.training.cards import validations
from scoring.jobs.training.records import read_training_records
from scoring.jobs.training.train import inherited
from scoring.models import MODELS
from scoring.settings import Settings


@dataclass(frozen=True)
class Evaluation:
    # The name of the model, or of the version.
    model: str
    synthetic: bool
    tables: list[Table]


def evaluate(
    connection: Connection,
    settings: Settings,
    names: Sequence[str],
    wanted: EvaluationOptions,
    progress: Progress = silent,
    lenient: bool = False,
) -> Summary[Evaluation]:
    """Each name is a model's or a version's. With none, every model is evaluated.

    A model is cross-validated with the horizon and method of its active version, unless the
    settings name others.
    """
    given = settings.training_options()

    def evaluate_model(model: Model) -> Evaluation:
        with connection.begin():
            shadows = registry.shadows_of(connection, model)
            if wanted.backtest or (wanted.past_scores_only and not shadows):
                registry.require_active(connection, model)
            active = registry.active(connection, model)
            synthetic = is_demo(connection)
        records = read_training_records(connection, settings, model)
        progress(f"Evaluating {model.name}", None)
        if active and wanted.backtest:
            tables = _backtest(connection, model, active, records, wanted.backtest)
            return Evaluation(model.name, synthetic, tables)

        past = []
        for version in [active, *shadows] if active else shadows:
            past += _past_scores(connection, model, version, records, settings.today())
        if wanted.past_scores_only:
            return Evaluation(model.name, synthetic, past)
        try:
            options = inherited(given, settings, active)
            tables = model.evaluate(records, options, wanted, progress) + past
        except NotReady as error:
            if not any(table.rows for table in past):
                raise
            tables = [*past, Table("cross-validation", [], str(error))]
        return Evaluation(model.name, synthetic, tables)

    versions = _versions_among(connection, names)
    models = [name for name in names if name not in versions]
    summary = for_each_model(models, evaluate_model, lenient) if models or not names else Summary()
    for name in versions:
        progress(f"Evaluating {name}", None)
        try:
            with safe_errors():
                summary.done.append(_evaluate_version(connection, settings, name, wanted))
        except Exception as error:
            summary.fail(name, error)
    return summary


def _versions_among(connection: Connection, names: Sequence[str]) -> list[str]:
    with connection.begin():
        stored = registry.names(connection)
    if unknown := [name for name in names if name not in MODELS and name not in stored]:
        raise NightroundsError(
            f"There is no model or version {unknown[0]}. Choose from {', '.join(MODELS)}, "
            "or from the versions that `nightrounds models list` shows."
        )
    return [name for name in dict.fromkeys(names) if name in stored]


def _evaluate_version(
    connection: Connection, settings: Settings, name: str, wanted: EvaluationOptions
) -> Evaluation:
    """On the patients whom it was not trained on, and on any scores that it has given here."""
    if wanted.backtest or wanted.thorough:
        raise NightroundsError("--backtest and --all train afresh, so name a model for them.")
    stored = Stored.open(connection, name)
    model = stored.model
    with connection.begin():
        version = registry.version(connection, model, name)
        synthetic = is_demo(connection)
    records = read_training_records(connection, settings, model)
    past = _past_scores(connection, model, version, records, settings.today())
    if wanted.past_scores_only:
        return Evaluation(name, synthetic, past)
    scorer = tonights_scorer(connection, settings, model, stored.artifact)
    replay = Replay([stored], wanted.index_date)

    def judged(past: Past) -> pl.DataFrame:
        return past.with_published(past.with_outcomes(past.scores(scorer)))

    for batch in batches_of(records):
        replay.add(batch, judged)
        if replay.has_enough:
            break
    known = replay.known()
    tables = _judge(connection, version, "site", settings.today(), known, records, stored.caveat())
    return Evaluation(name, synthetic, tables + [table for table in past if table.rows])


def _backtest(
    connection: Connection, model: Model, version: registry.Version, records: Records, day: date
) -> list[Table]:
    known = monitoring.backtest(model, records, version.card, day)
    if known.is_empty():
        raise NotReady(f"No outcome is known for scores of {day}. Go further back.")
    return _judge(connection, version, "backtest", day, known, records)


def _past_scores(
    connection: Connection, model: Model, version: registry.Version, records: Records, today: date
) -> list[Table]:
    known, made = monitoring.observed(connection, model, records, version, today)
    if tables := _judge(connection, version, "observed", today, known, records):
        return tables
    note = f"None of the {made:,} scores on fresh records has an outcome yet."
    return [Table(_title("observed", version, today), [], note)]


def _judge(
    connection: Connection,
    version: registry.Version,
    basis: str,
    day: date,
    known: pl.DataFrame,
    records: Records,
    note: str = "",
) -> list[Table]:
    """The figures are stored too, for reporting.model_performance."""
    found = validations(known, all_patients(records), version.card)
    if found:
        with connection.begin():
            history.store_evaluation(connection, version.model_version, basis, day, found)
    title = _title(basis, version, day)
    return [
        table
        for outcome, one in found.items()
        for table in tables_of(f"{outcome}, {title}", one, note)
    ]


def _title(basis: str, version: registry.Version, day: date) -> str:
    whose = "" if version.status == "active" else f" of {version.model_version}"
    return {
        "observed": f"past scores{whose} against their outcomes",
        "backtest": f"backtest as of {day}",
        "site": "on patients here whom it was not trained on",
    }[basis]
