"""The demo: two nights at a synthetic hospital."""

import shlex
import sys
from collections import Counter
from shutil import which
from typing import Annotated

import typer

from scoring.cli.session import session
from scoring.cli.summaries import show_runs, show_training
from scoring.cli.terminal import heading, say, show_table, showing_progress
from scoring.demo import Habit

SAMPLES = {
    "demo_risks": "The highest scores, from reporting.current_risk",
    "demo_reasons": "Everyone else is in reporting.not_scored",
    "demo_mentions": "Two notes, from reporting.note_mentions",
}

NEXT = """\
Ask your own question:
  {0} sql "SELECT * FROM reporting.current_risk WHERE category = 5 LIMIT 10"
See one patient, or the whole picture:
  {0} explain demo-0000002
  {0} report
Connect psql, or stop the embedded server:
  psql "$({0} db url)"
  {0} db stop
Score your own records, in a database apart from the demo's:
  export NIGHTROUNDS_HOME=~/nightrounds-hospital
  {0} import FOLDER && {0} train --activate && {0} run"""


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
    from scoring.contract.frames import Records
    from scoring.db.demo import OMOP_SCHEMA
    from scoring.db.files import query
    from scoring.db.reporting.readonly import ask
    from scoring.jobs.demo import add_records, load_hospital, load_omop_hospital
    from scoring.jobs.nightly.run import run
    from scoring.jobs.training.train import train

    with session() as (connection, settings):
        # The demo never reads a site's own tables.
        own: dict[str, object] = {"sources": {}, "omop_schema": OMOP_SCHEMA if omop else None}
        settings = settings.model_copy(update=own)
        last_day: list[Records] = []
        hospital = (patients, settings.seed, settings.today())
        with showing_progress() as progress:
            if omop:
                loaded = load_omop_hospital(connection, *hospital, habit or ())
            else:
                loaded, last_day = load_hospital(connection, *hospital, progress, habit or ())
        heading("A synthetic hospital")
        say(f"Loaded {_listed(loaded)}.")
        say("No patient is real, and no figure below is clinical evidence.")

        heading("Training")
        with showing_progress() as progress:
            trained = train(connection, settings, activate=True, progress=progress)
        show_training(trained)
        if trained.skipped or trained.failed:
            say("A larger --patients gives enough outcomes for every model.")
        if not trained.done:
            raise typer.Exit(1)

        def night() -> None:
            with showing_progress() as progress:
                summary = run(connection, settings, progress=progress)
            show_runs(summary)
            if not summary.succeeded:
                raise typer.Exit(1)

        heading("The first night scores everyone")
        night()
        heading("The second night scores only what a day changed")
        say(f"Added {_listed(add_records(connection, last_day)) or 'no records: nobody came'}.")
        night()

        for name, title in SAMPLES.items():
            heading(title)
            answer = ask(connection, query(name).as_string())
            show_table(answer.columns, answer.rows, answer.numeric)
    heading("What to try next")
    if omop:
        say(f"Point other commands at it:\n  export NIGHTROUNDS_OMOP_SCHEMA={OMOP_SCHEMA}")
    say(NEXT.format("nightrounds" if which("nightrounds") else shlex.quote(sys.argv[0])))


def _listed(rows: Counter[str]) -> str:
    return ", ".join(f"{table} ({count:,})" for table, count in rows.items())
