"""Commands for the registry of model versions."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scoring.cli.figures import show_evaluations
from scoring.cli.session import session
from scoring.cli.summaries import show_withheld
from scoring.cli.terminal import say, show_table, showing_progress

if TYPE_CHECKING:
    from scoring.db.registry import Version

app = typer.Typer(
    help="List, compare, try, activate, retire and move model versions.", no_args_is_help=True
)

Name = Annotated[str, typer.Argument(help="A version, as `models list` names it.")]


@app.command("list")
def list_() -> None:
    """Show every version, and how it did on test patients."""
    from scoring.db import registry
    from scoring.db.results import shadow_scores
    from scoring.models import MODELS

    with session() as (connection, _), connection.begin():
        versions = registry.versions(connection, MODELS)
        on_trial = shadow_scores.versions(connection)
    if versions:
        rows = (_listed(version, version.model_version in on_trial) for version in versions)
        show_table(("version", "status", "trained", "test AUROC"), rows)
    else:
        say("There are no versions yet. Make some with `nightrounds train`.")


def _listed(version: "Version", on_trial: bool) -> tuple[str, ...]:
    from scoring.db.registry import Fault

    if isinstance(version.card_or_fault, Fault):
        figures = f"cannot be used: {version.card_or_fault.label}"
    else:
        card = version.card
        aurocs = {outcome: f" {found.auroc.value:.2f}" for outcome, found in card.metrics.items()}
        figures = ", ".join(card.label_of(o) + aurocs.get(o, "") for o in card.scored_outcomes)
    trained = f"{version.trained_at.astimezone():%Y-%m-%d %H:%M}"
    status = f"{version.status}, shadow" if on_trial else version.status
    return version.model_version, status, trained, figures or "none"


@app.command()
def activate(version: Name) -> None:
    """Score with this version from the next run on. Naming an older one is the rollback."""
    from scoring.jobs.training import versions

    with session() as (connection, _):
        show_withheld(versions.activate(connection, version))
    say(f"{version} is active. The next `nightrounds run` scores with it.")


@app.command()
def retire(version: Name) -> None:
    """Take a version out of use. If it is the active one, its model's scores are withdrawn."""
    from scoring.jobs.training import versions

    with session() as (connection, _):
        was_active = versions.retire(connection, version)
    say(f"{version} is retired.")
    if was_active:
        say("Its model has no active version now, so its scores have moved to history.")


@app.command()
def compare(
    first: Name,
    second: Name,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
) -> None:
    """Test two versions on the same patients, and count who would change category."""
    from scoring.jobs.approval.compare import compare

    with session() as (connection, settings), showing_progress() as progress:
        found = compare(connection, settings, first, second, progress)
    show_evaluations([found], as_json)


@app.command()
def shadow(
    version: Name,
    stop: Annotated[bool, typer.Option("--stop", help="End the trial.")] = False,
) -> None:
    """Score with this version too, each night, into shadow_risk alone."""
    from scoring.jobs.training import versions

    with session() as (connection, _):
        (versions.stop_shadow if stop else versions.shadow)(connection, version)
    if stop:
        say(f"The trial of {version} has ended. `evaluate {version}` still judges its past scores.")
    else:
        say(f"From the next run on, {version} also scores into reporting.shadow_risk.")


@app.command()
def log() -> None:
    """Show who activated, retired and tried what, and when."""
    from scoring.db import registry

    with session() as (connection, settings), connection.begin():
        events = registry.log(connection)
    rows = ((f"{at.astimezone(settings.zone):%Y-%m-%d %H:%M:%S}", *rest) for at, *rest in events)
    show_table(("when", "version", "was", "by"), rows)


@app.command()
def export(
    version: Name,
    file: Annotated[Path | None, typer.Argument(help="VERSION.zip unless given.")] = None,
) -> None:
    """Write a version to one file, for another database. It holds no patient's records."""
    from scoring.jobs.training.versions import export_version

    path = file or Path(f"{version}.zip")
    with session() as (connection, _):
        export_version(connection, version, path)
    say(f"Wrote {path}.")


@app.command("import")
def import_(file: Annotated[Path, typer.Argument(help="From `models export`.")]) -> None:
    """Register an exported version as a candidate."""
    from scoring.jobs.training.versions import import_version

    with session() as (connection, _):
        name = import_version(connection, file).model_version
    say(f"It is now {name}. Its figures are from its own data, so test it on yours:")
    say(f"nightrounds evaluate {name}")
    say(f"To score with it: nightrounds models activate {name}")
