"""Training: read the site's records, fit a model, and register the version."""

from collections.abc import Sequence
from datetime import date

from sqlalchemy import Connection

from scoring.contract.frames import Records
from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.db import registry
from scoring.db.demo import is_demo
from scoring.db.sources import snapshot
from scoring.db.units import require_units
from scoring.errors import NotReady
from scoring.jobs import versions
from scoring.jobs.each import Summary, for_each_model
from scoring.settings import Settings


def train(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    activate: bool = False,
    progress: Progress = silent,
) -> Summary[registry.Version]:
    options = settings.training_options()

    def train_model(model: Model) -> registry.Version:
        records = read_training_records(connection, model)
        progress(f"Training {model.name}", None)
        artifact = model.train(records, options)
        with connection.begin():
            version = registry.register(connection, model, artifact, is_demo(connection))
        return versions.activate(connection, version.model_version) if activate else version

    return for_each_model(names, train_model)


def read_training_records(connection: Connection, model: Model) -> Records:
    with snapshot(connection, model, date.today()) as sources:
        if not sources.has_records():
            raise NotReady(
                f"There are no {model.learns_from.name} of known patients to learn from. "
                "Load them and their patients with `nightrounds import`."
            )
        require_units(sources)
        return sources.training_records()
