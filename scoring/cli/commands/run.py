"""`nightrounds run`."""

import json
import sys
from typing import Annotated

import typer

from scoring import logs
from scoring.cli.options import Models
from scoring.cli.session import session, share_the_cores
from scoring.cli.summaries import runs_as_json, show_runs
from scoring.cli.terminal import showing_progress
from scoring.jobs.run_log import log_runs


def run(
    models: Models = None,
    full: Annotated[bool, typer.Option("--full", help="Score the unchanged again too.")] = False,
    workers: Annotated[
        int | None, typer.Option(min=1, max=256, help="Score in so many processes.")
    ] = None,
    dask: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Score on this Dask cluster.")
    ] = None,
    accept_loss: Annotated[
        bool, typer.Option("--accept-loss", help="Go on though over 20% of an input has vanished.")
    ] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the summary as JSON.")] = False,
) -> None:
    """Score the patients and notes that changed since the last run."""
    share_the_cores(workers)
    from scoring.jobs.each import Summary
    from scoring.jobs.nightly.run import RunOptions, run

    if workers and dask:
        raise typer.BadParameter("Give --workers or --dask, and not both.")
    options = RunOptions(full=full, accept_loss=accept_loss, workers=workers, dask=dask)
    watched = sys.stderr.isatty()
    logs.options.all_json = not watched
    try:
        with session() as (connection, settings), showing_progress(structured=True) as progress:
            summary = run(connection, settings, models or (), options, progress)
    except Exception as error:
        # A program that reads the JSON is told of this failure as of any other.
        summary = Summary()
        summary.fail("run", error)
    if not watched:
        log_runs(summary)
    if as_json:
        print(json.dumps(runs_as_json(summary), indent=2))
    else:
        show_runs(summary, notices=watched)
    raise typer.Exit(summary.exit_status)
