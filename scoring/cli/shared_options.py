"""The options that every command takes, anywhere on the line."""

import os
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from scoring import logs


def _use_settings_file(path: str | None) -> None:
    """In the environment, it reaches every part of the program that reads the settings."""
    if path == "":
        raise typer.BadParameter("Name a file.")
    if path is not None:
        os.environ["NIGHTROUNDS_CONFIG"] = path


def _be_verbose(wanted: bool) -> None:
    # It is also called for each place on the line where the option was not given.
    if wanted:
        logs.options.verbose = True


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"nightrounds {version('nightrounds')}")
        raise typer.Exit


def shared_options(
    config: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="The settings file, if it is not nightrounds.toml in this folder.",
            callback=_use_settings_file,
            expose_value=False,
        ),
    ] = None,
    verbose: Annotated[
        bool,
        typer.Option(
            "--verbose",
            help="Add a stack trace to each error. It holds no values.",
            callback=_be_verbose,
            expose_value=False,
        ),
    ] = False,
    # Some commands have an argument called `version`.
    print_version: Annotated[
        bool,
        typer.Option(
            "--version",
            help="Print the release of Nightrounds, and exit.",
            callback=_print_version,
            expose_value=False,
            is_eager=True,
        ),
    ] = False,
) -> None:
    """Each acts through its own callback, wherever it stands on the line."""


class SharingGroup(TyperGroup):
    """Gives the shared options to every command, so that they may follow its name too."""

    def __init__(self, **attributes: Any) -> None:
        super().__init__(**attributes)
        pending = list(self.commands.values())
        while pending:
            command = pending.pop()
            command.params += self.params
            if isinstance(command, TyperGroup):
                pending += command.commands.values()
