"""`nightrounds demo`: two nights at a synthetic hospital."""

from __future__ import annotations

import shlex
import sys
from collections import Counter
from shutil import which
from typing import TYPE_CHECKING, Annotated

import typer

from scoring.cli.session import session
from scoring.cli.summaries import show_runs, show_training
from scoring.cli.terminal import heading, say, showing_progress
from scoring.demo import Habit

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from scoring.contract.frames import Records
    from scoring.settings import Settings

# By the query's name in sql/.
SAMPLES = {
    "demo_risks": "The highest scores, from reporting.current_risk",
    "demo_reasons": "Everyone else is in reporting.not_scored",
    "demo_mentions": "Two notes, from reporting.note_mentions",
}

NEXT = """\
Ask your own question:
  {program} sql "SELECT * FROM reporting.current_risk WHERE category = 5 LIMIT 10"
See one patient, or the whole picture:
  {program} explain demo-0000002
  {program} report
Connect psql, or stop the embedded server:
  psql "$({program} db url)"
  {program} db stop
Score your own records, in a database apart from the demo's:
  export NIGHTROUNDS_HOME=~/nightrounds-hospital
  {program} import FOLDER && {program} train --activate && {program} run"""


def demo(
    patients: Annotated[
        int, typer.Option(min=1, max=5_000_000, help="The hospital's size.")
    ] = 5000,
    omop: Annotated[bool, typer.Option("--omop", help="Load it as an OMOP schema.")] = False,
    habit: Annotated[
        list[Habit] | None, typer.Option(help="Give its records a habit of real ones.")
    ] = None,
) -> None:
    """Load a synthetic hospital, train all three models, and run two nights."""
    from scoring.jobs.demo import add_records, demo_settings

    with session() as (connection, site_settings):
        settings = demo_settings(site_settings, omop)
        last_day = _load(connection, settings, patients, habit or [])
        heading("Training")
        _train(connection, settings)
        heading("The first night scores everyone")
        _run(connection, settings)
        heading("The second night scores only what a day changed")
        added = add_records(connection, last_day)
        say(f"Added {_listed(added) or 'no records: nobody came'}.")
        _run(connection, settings)
        _show_samples(connection)
    heading("What to try next")
    if omop:
        say(f"Point other commands at it:\n  export NIGHTROUNDS_OMOP_SCHEMA={settings.omop_schema}")
    say(NEXT.format(program="nightrounds" if which("nightrounds") else shlex.quote(sys.argv[0])))


def _load(
    connection: Connection, settings: Settings, patients: int, habits: list[Habit]
) -> list[Records]:
    """Gives the last day's records, which are held back for the second night."""
    from scoring.jobs.demo import load_hospital, load_omop_hospital

    today = settings.today()
    last_day: list[Records] = []
    if settings.omop_schema:
        loaded = load_omop_hospital(connection, patients, settings.seed, today, habits)
    else:
        with showing_progress() as progress:
            loaded, last_day = load_hospital(
                connection, patients, settings.seed, today, progress, habits
            )
    heading("A synthetic hospital")
    say(f"Loaded {_listed(loaded)}.")
    say("No patient is real, and no figure below is clinical evidence.")
    return last_day


def _train(connection: Connection, settings: Settings) -> None:
    from scoring.jobs.training.train import train

    with showing_progress() as progress:
        trained = train(connection, settings, activate=True, progress=progress)
    show_training(trained)
    if trained.skipped or trained.failed:
        say("A larger --patients gives enough outcomes for every model.")
    if not trained.done:
        raise typer.Exit(1)


def _run(connection: Connection, settings: Settings) -> None:
    from scoring.jobs.nightly.run import run

    with showing_progress() as progress:
        summary = run(connection, settings, progress=progress)
    show_runs(summary)
    if not summary.succeeded:
        raise typer.Exit(1)


def _show_samples(connection: Connection) -> None:
    from scoring.cli.answers import show_answer
    from scoring.db.files import query
    from scoring.db.reporting.readonly import asking

    for name, title in SAMPLES.items():
        heading(title)
        with asking(connection, query(name).as_string()) as answer:
            show_answer(answer)


def _listed(rows: Counter[str]) -> str:
    return ", ".join(f"{table} ({count:,})" for table, count in rows.items())
