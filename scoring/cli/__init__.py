"""The `nightrounds` command. Each command imports its job when called, to keep start-up short."""

import logging
import sys
from io import TextIOWrapper
from typing import cast

import typer

from scoring.cli import database, demo, evidence, models, nightly, notes
from scoring.cli.terminal import complain
from scoring.errors import describe

app = typer.Typer(
    help="Nightly risk scores from a hospital's exams, notes and claims, inside its own Postgres.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
app.command()(demo.demo)
app.command()(database.migrate)
app.command("import")(database.import_)
app.command()(database.check)
app.command()(nightly.train)
app.command()(nightly.run)
app.command()(evidence.evaluate)
app.command()(database.sql)
app.command()(notes.extract)
app.add_typer(notes.app, name="corrections")
app.add_typer(models.app, name="models")
app.add_typer(database.app, name="db")


def main() -> None:
    # The drivers log tracebacks when a connection breaks, and those can quote a row.
    logging.disable()
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace")
    try:
        app()
    except Exception as error:
        complain(describe(error))
        sys.exit(1)
