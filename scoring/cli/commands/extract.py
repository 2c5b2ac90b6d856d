"""`nightrounds extract`."""

import json
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from scoring.cli.options import AsJson
from scoring.cli.session import session
from scoring.cli.terminal import heading, notify, say, show_marked, show_table

_STYLES = {"present": "bold red", "possible": "bold yellow", "absent": "bold green"}
_COLUMNS = ("text", "factor", "kind", "assertion", "subject", "time", "value", "section", "cue")


def extract(
    file: Annotated[
        Path | None, typer.Argument(help="A UTF-8 text file. Standard input unless given.")
    ] = None,
    as_json: AsJson = False,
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
    _show_mentions(text, found.mentions)
    if found.cvd_probability is not None:
        heading(f"Probability that it shows present or past CVD: {found.cvd_probability:.1%}")
        for passage in found.passages:
            say(f"{passage['rank']}. {passage['text']}")


def _show_mentions(text: str, mentions: list[dict[str, Any]]) -> None:
    marks = [(one["start_offset"], one["end_offset"], _style_of(one)) for one in mentions]
    show_marked(text.rstrip(), marks)
    if mentions:
        heading("Mentions")
        show_table(_COLUMNS, map(_cells_of, mentions))
    else:
        heading("No risk factor is mentioned.")


def _style_of(mention: dict[str, Any]) -> str:
    if mention["subject"] == "patient" and mention["kind"] == "statement":
        return _STYLES[mention["assertion"]]
    return "bold cyan"


def _cells_of(mention: dict[str, Any]) -> list[object]:
    remark = "(abnormal)" if mention["abnormal"] else None
    value = " ".join(filter(None, (mention["value"], mention["unit"], remark)))
    shown = mention | {"time": mention["time_attribute"], "value": value}
    return [shown[column] for column in _COLUMNS]
