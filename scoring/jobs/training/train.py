"""Training: read the site's records, fit a model, and register the version."""

from collections.abc import Sequence
from dataclasses import replace

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.progress import Progress, silent
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.db import registry
from scoring.db.demo import is_demo
from scoring.errors import NotReady
from scoring.jobs.each import Summary, for_each_model
from scoring.jobs.training import versions
from scoring.jobs.training.cards import completed
from scoring.jobs.training.records import read_training_records
from scoring.settings import Settings


def train(
    connection: Connection,
    settings: Settings,
    names: Sequence[str] = (),
    activate: bool = False,
    progress: Progress = silent,
    like_active: bool = False,
) -> Summary[registry.Version]:
    """With `like_active`, only a model that has an active version is trained, and as that was."""
    given = settings.training_options()

    def train_model(model: Model) -> registry.Version:
        options = given
        if like_active:
            with connection.begin():
                registry.require_active(connection, model)
                options = inherited(given, settings, registry.active(connection, model))
        records = read_training_records(connection, settings, model)
        progress(f"Training {model.name}", None)
        artifact = model.train(records, options)
        if not artifact.card.scored_outcomes and not model.details:
            raise NotReady(" ".join(artifact.card.untrained.values()))
        with connection.begin():
            synthetic = is_demo(connection)
            artifact = _noting_lost_outcomes(artifact, model, registry.active(connection, model))
        artifact = completed(model, artifact, records, synthetic)
        with connection.begin():
            version = registry.register(connection, model, artifact, synthetic)
            if not activate:
                return version
            _require_no_step_back(version, registry.active(connection, model))
        return versions.activate(connection, version.model_version)

    return for_each_model(names, train_model, lenient=like_active)


def _noting_lost_outcomes(
    artifact: Artifact, model: Model, active: registry.Version | None
) -> Artifact:
    """Training from a folder without the settings file must not drop an outcome unseen."""
    if not (model.takes_site_outcomes and active and isinstance(active.card_or_fault, Card)):
        return artifact
    remarks = [
        f"It does not score {name}, as {active.model_version} did, since the settings lack "
        f"[outcomes.{name}]."
        for name in active.card.options.outcomes
        if name not in artifact.card.options.outcomes
    ]
    card = artifact.card.model_copy(update={"remarks": [*artifact.card.remarks, *remarks]})
    return replace(artifact, card=card)


def _require_no_step_back(new: registry.Version, active: registry.Version | None) -> None:
    """Records that have gone, or a mistyped horizon, must not swap a tested version for none."""
    if active is None or not isinstance(active.card_or_fault, Card):
        return
    if active.card.metrics and new.card.starters and not new.card.metrics:
        lacking = " ".join(starter.why for starter in new.card.starters.values())
        raise NotReady(
            f"{lacking} {active.model_version} stays active, as it was tested. To serve starters "
            f"in its place, run `nightrounds models retire {active.model_version}` and train again."
        )


def inherited(
    given: TrainingOptions, settings: Settings, active: registry.Version | None
) -> TrainingOptions:
    """The active version's horizon, method and outcomes, unless the settings name others."""
    if active is None:
        return given
    unnamed = {"horizon_years", "method", "outcomes"} - settings.model_fields_set
    return given.model_copy(update={name: getattr(active.card.options, name) for name in unnamed})
