"""Commands for the registry of model versions."""

from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.summaries import show_versions
from scoring.cli.terminal import say

app = typer.Typer(help="List, activate and retire model versions.", no_args_is_help=True)

Name = Annotated[str, typer.Argument(help="A version, as `models list` names it.")]


@app.command("list")
def list_() -> None:
    """Show every version, and how it did on test patients."""
    from scoring.db import registry

    with session() as (connection, _), connection.begin():
        versions = registry.versions(connection)
    if versions:
        show_versions(versions)
    else:
        say("There are no versions yet. Make some with `nightrounds train`.")


@app.command()
def activate(version: Name) -> None:
    """Score with this version from the next run on. Naming an older one is the rollback."""
    from scoring.jobs import versions

    with session() as (connection, _):
        versions.activate(connection, version)
    say(f"{version} is active. The next `nightrounds run` scores with it.")


@app.command()
def retire(version: Name) -> None:
    """Take a version out of use. If it is the active one, its model's scores are withdrawn."""
    from scoring.jobs import versions

    with session() as (connection, _):
        was_active = versions.retire(connection, version)
    say(f"{version} is retired.")
    if was_active:
        say("Its model has no active version now, so its scores have moved to history.")
