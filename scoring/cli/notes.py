"""Commands for trying and correcting the extraction from notes."""

import json
import sys
from pathlib import Path
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.terminal import heading, notify, say, show_marked, show_table
from scoring.errors import NightroundsError

app = typer.Typer(help="Correct mentions in brat, for the next training.", no_args_is_help=True)

Folder = Annotated[Path, typer.Argument(help="A folder of .txt and .ann files.")]
_STYLES = {"present": "bold red", "possible": "bold yellow", "absent": "bold green"}
_COLUMNS = ("text", "factor", "kind", "assertion", "subject", "time", "value", "section", "cue")


def extract(
    file: Annotated[
        Path | None, typer.Argument(help="A UTF-8 text file. Standard input unless given.")
    ] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON.")] = False,
) -> None:
    """Show the risk factors in one note. Nothing is stored."""
    from scoring.intake.text import read_note
    from scoring.jobs.extract import extract

    if file is None and sys.stdin.isatty():
        notify("Type or paste the note, and end it with Ctrl-D.")
    text = read_note(None if file == Path("-") else file)
    with session() as (connection, settings):
        found = extract(connection, settings, text)
    if found.model_version is None:
        notify("No notes model is active, so this is the lexicon alone, with no CVD score.")
    if as_json:
        print(json.dumps(vars(found), ensure_ascii=False, indent=2))
        return
    marks, rows = [], []
    for mention in found.mentions:
        own = mention["subject"] == "patient" and mention["kind"] == "statement"
        style = _STYLES[mention["assertion"]] if own else "bold cyan"
        marks.append((mention["start_offset"], mention["end_offset"], style))
        parts = (mention["value"], mention["unit"], mention["abnormal"] and "(abnormal)")
        shown = mention | {
            "time": mention["time_attribute"],
            "value": " ".join(filter(None, parts)),
        }
        rows.append([shown[column] for column in _COLUMNS])
    show_marked(text.rstrip(), marks)
    heading("Mentions" if rows else "No risk factor is mentioned.")
    if rows:
        show_table(_COLUMNS, rows)
    if found.cvd_probability is not None:
        heading(f"Probability that it shows present or past CVD: {found.cvd_probability:.1%}")
        for passage in found.passages:
            say(f"{passage['rank']}. {passage['text']}")


@app.command()
def export(
    folder: Folder,
    count: Annotated[int, typer.Option("--notes", min=1, max=10_000, help="How many.")] = 50,
    ids: Annotated[
        list[str] | None, typer.Option("--note", help="This note, in place of a sample.")
    ] = None,
) -> None:
    """Write notes and their mentions as brat files. They hold patient data."""
    from scoring.jobs.corrections import export_notes

    with session() as (connection, settings):
        written = export_notes(connection, settings, folder, count, ids or [])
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
