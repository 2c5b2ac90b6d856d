"""The `nightrounds` command. Each command imports its job when called, to keep start-up short."""

import atexit
import gc
import logging
import os
import sys
from io import TextIOWrapper
from typing import Annotated, Any, cast

import typer
from typer.core import TyperGroup

from scoring.cli import (
    analysis,
    database,
    demo,
    evidence,
    models,
    nightly,
    notes,
    operations,
    server,
)
from scoring.cli.terminal import complain
from scoring.errors import describe, exit_status_of
from scoring.jobs.scheduling.stopping import exit_on_sigterm


def _use_settings_file(path: str | None) -> None:
    """In the environment, it reaches every part of the program that reads the settings."""
    if path == "":
        raise typer.BadParameter("Name a file.")
    if path is not None:
        os.environ["NIGHTROUNDS_CONFIG"] = path


def _shared_options(
    config: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The settings file, if it is not nightrounds.toml in this folder.",
            callback=_use_settings_file,
            expose_value=False,
        ),
    ] = None,
) -> None:
    """Each acts through its own callback, wherever it stands on the line."""


class _Commands(TyperGroup):
    """Gives the shared options to every command, so that they may follow its name too."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        pending = list(self.commands.values())
        while pending:
            command = pending.pop()
            command.params += self.params
            if isinstance(command, TyperGroup):
                pending += command.commands.values()


app = typer.Typer(
    cls=_Commands,
    callback=_shared_options,
    help="Nightly risk scores from a hospital's exams, notes and claims, inside its own Postgres.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for panel, commands in {
    "Getting started": (
        demo.demo,
        database.init,
        database.migrate,
        database.import_,
        database.check,
        operations.sources,
    ),
    "Training": (nightly.train, evidence.evaluate, nightly.recalibrate),
    "Every night": (nightly.run, operations.schedule, operations.status, operations.forget),
    "Reading the results": (
        database.sql,
        analysis.explain,
        analysis.export,
        analysis.report,
        analysis.dictionary,
        notes.extract,
    ),
}.items():
    for command in commands:
        app.command(command.__name__.removesuffix("_"), rich_help_panel=panel)(command)
app.add_typer(models.app, name="models", rich_help_panel="Training")
app.add_typer(notes.app, name="corrections", rich_help_panel="Training")
app.add_typer(server.app, name="db", rich_help_panel="Getting started")


def main() -> None:
    # The drivers log tracebacks when a connection breaks, and those can quote a row.
    logging.disable()
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
    # The libraries make a million objects as they load, and searching them frees nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    try:
        with exit_on_sigterm():
            app()
    except Exception as error:
        complain(describe(error))
        sys.exit(exit_status_of(error))
