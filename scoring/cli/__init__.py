"""The `nightrounds` command. To add to it, write a file in `commands` and list it here."""

import atexit
import gc
import sys
from collections.abc import Callable
from io import TextIOWrapper
from typing import cast

import typer

from scoring.cli.commands import (
    check,
    corrections,
    db,
    demo,
    dictionary,
    evaluate,
    explain,
    export,
    extract,
    forget,
    import_,
    init,
    migrate,
    models,
    recalibrate,
    report,
    run,
    schedule,
    sources,
    sql,
    status,
    train,
)
from scoring.cli.shared_options import SharingGroup, shared_options
from scoring.cli.terminal import complain
from scoring.errors import describe, exit_status_of
from scoring.jobs.processes import exit_on_sigterm
from scoring.logs import log_trace, start_logging

app = typer.Typer(
    cls=SharingGroup,
    callback=shared_options,
    help="Nightly risk scores from a hospital's exams, notes and claims, inside its own Postgres.",
    no_args_is_help=True,
    add_completion=False,
    # They would show the values of variables.
    pretty_exceptions_enable=False,
)


def _add(panel: str, *commands: Callable[..., None]) -> None:
    """List commands under a heading of `--help`."""
    for command in commands:
        name = command.__name__.removesuffix("_")
        app.command(name, rich_help_panel=panel)(command)


_add(
    "Getting started",
    demo.demo,
    init.init,
    migrate.migrate,
    import_.import_,
    check.check,
    sources.sources,
)
_add("Training", train.train, evaluate.evaluate, recalibrate.recalibrate)
_add("Every night", run.run, schedule.schedule, status.status, forget.forget)
_add(
    "Reading the results",
    sql.sql,
    explain.explain,
    export.export,
    report.report,
    dictionary.dictionary,
    extract.extract,
)
app.add_typer(models.app, name="models", rich_help_panel="Training")
app.add_typer(corrections.app, name="corrections", rich_help_panel="Training")
app.add_typer(db.app, name="db", rich_help_panel="Getting started")


def main() -> None:
    start_logging()
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
    # The libraries make a million objects as they load, and searching them frees nothing.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    with exit_on_sigterm():
        execute(sys.argv[1:])


def execute(arguments: list[str]) -> None:
    """Do a command, and exit with its status. A failure is shown in words that are safe."""
    try:
        app(arguments)
    except Exception as error:
        log_trace(error)
        complain(describe(error))
        sys.exit(exit_status_of(error))
