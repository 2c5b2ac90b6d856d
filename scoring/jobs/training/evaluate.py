"""`evaluate`: past scores against their outcomes, and cross-validation beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl
from sqlalchemy import Connection

from scoring.contract.evidence import Table
from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.version import EvaluationOptions
from scoring.db import registry
from scoring.db.demo import is_demo
from scoring.db.results import history
from scoring.errors import NotReady
from scoring.evaluation.groups import rows_of
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.training import monitoring
from scoring.jobs.training.cards import validations
from scoring.jobs.training.train import inherited, read_training_records
from scoring.settings import Settings


@dataclass(frozen=True)
class Evaluation:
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
    """With the horizon and method of the active version, unless the settings name others."""
    given = settings.training_options()

    def evaluate_model(model: Model) -> Evaluation:
        with connection.begin():
            if wanted.backtest or wanted.past_scores_only:
                registry.require_active(connection, model)
            active = registry.active(connection, model)
            synthetic = is_demo(connection)
        records = read_training_records(connection, settings, model)
        progress(f"Evaluating {model.name}", None)
        if active and wanted.backtest:
            tables = _backtest(connection, model, active, records, wanted.backtest)
            return Evaluation(model.name, synthetic, tables)

        past = _past_scores(connection, model, active, records, settings.today()) if active else []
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

    return for_each_model(names, evaluate_model, lenient)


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
    known, made = monitoring.observed(connection, model, records, version)
    if tables := _judge(connection, version, "observed", today, known, records):
        return tables
    note = f"None of the {made:,} scores on fresh records has an outcome yet."
    return [Table("past scores against their outcomes", [], note)]


def _judge(
    connection: Connection,
    version: registry.Version,
    basis: str,
    day: date,
    known: pl.DataFrame,
    records: Records,
) -> list[Table]:
    """The figures are stored too, for reporting.model_performance."""
    found = validations(known, records["patients"])
    if found:
        with connection.begin():
            history.store_evaluation(connection, version.model_version, basis, day, found)
    what = "past scores against their outcomes" if basis == "observed" else f"backtest as of {day}"
    return [Table(f"{outcome}, {what}", rows_of(one.groups)) for outcome, one in found.items()]
