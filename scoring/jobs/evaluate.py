"""`evaluate`: cross-validation on the site's records, beside the baselines."""

from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection

from scoring.contract.evidence import Table
from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.version import EvaluationOptions
from scoring.db import registry
from scoring.db.demo import is_demo
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.train import read_training_records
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
) -> Summary[Evaluation]:
    """With the horizon and method of the active version, unless the settings name others."""
    given = settings.training_options()

    def evaluate_model(model: Model) -> Evaluation:
        with connection.begin():
            active, synthetic = registry.active(connection, model), is_demo(connection)
        unnamed = {"horizon_years", "method"} - settings.model_fields_set
        inherited = active.card.options.model_dump(include=unnamed) if active else {}
        records = read_training_records(connection, model)
        tables = model.evaluate(records, given.model_copy(update=inherited), wanted, progress)
        return Evaluation(model.name, synthetic, tables)

    return for_each_model(names, evaluate_model)
