"""`nightrounds corrections export` and `import`."""

from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import say
from scoring.errors import NightroundsError

app = typer.Typer(help="Correct mentions in brat, for the next training.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(help="A folder of .txt and .ann files.")]


@app.command()
def export(
    folder: Folder,
    count: Annotated[int, typer.Option("--notes", min=1, max=10_000, help="How many.")] = 50,
    ids: Annotated[
        list[str] | None, typer.Option("--note", help="This note, whether doubtful or not.")
    ] = None,
    at_random: Annotated[
        bool, typer.Option("--random", help="A fair sample, to measure accuracy with.")
    ] = False,
) -> None:
    """Write the notes most likely to be read wrongly as brat files. They hold patient data."""
    from scoring.jobs.corrections import export_notes

    with session() as (connection, settings):
        written = export_notes(connection, settings, folder, count, ids or [], at_random)
    say(f"Wrote {written:,} notes to {folder}. Correct them in brat or an editor.")
    say("Delete those that nobody checked, then run `nightrounds corrections import` on the rest.")


@app.command("import")
def import_(folder: Folder) -> None:
    """Store corrected brat files. Each counts as right in full, changed or not."""
    from scoring.jobs.corrections import import_notes

    with session() as (connection, settings):
        try:
            notes, spans = import_notes(connection, settings, folder)
        except NightroundsError as error:
            raise NightroundsError(f"{error} Nothing was imported.") from None
    say(f"Stored {notes:,} corrected notes, with {spans:,} mentions.")
    say("The next `nightrounds train notes` learns from them.")
