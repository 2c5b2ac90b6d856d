"""`nightrounds evaluate`."""

from datetime import datetime
from typing import Annotated

import typer

from scoring.cli.figures import show_evaluations
from scoring.cli.options import Horizon, Method, Seed
from scoring.cli.session import session
from scoring.cli.summaries import show_left_out
from scoring.cli.terminal import showing_progress


def evaluate(
    names: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[MODEL_OR_VERSION]...",
            help="A model to cross-validate, or a stored version to test on this site's records.",
        ),
    ] = None,
    thorough: Annotated[
        bool, typer.Option("--all", help="Add the paper's comparisons. It takes much longer.")
    ] = False,
    index_date: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="For claims or a version: only this day's scores."),
    ] = None,
    backtest: Annotated[
        datetime | None,
        typer.Option(
            formats=["%Y-%m-%d"], help="Only train and score as of this day, and see what followed."
        ),
    ] = None,
    past_scores: Annotated[
        bool, typer.Option("--past-scores", help="Only compare stored scores with their outcomes.")
    ] = False,
    horizon_years: Horizon = None,
    method: Method = None,
    seed: Seed = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON in place of tables.")] = False,
) -> None:
    """Cross-validate a model or test a version, and compare past scores with their outcomes."""
    from scoring.contract.version import EvaluationOptions
    from scoring.jobs.training.evaluate import evaluate

    wanted = EvaluationOptions(
        thorough=thorough,
        index_date=index_date.date() if index_date else None,
        backtest=backtest.date() if backtest else None,
        past_scores_only=past_scores,
    )
    with (
        session(horizon_years=horizon_years, method=method, seed=seed) as (connection, settings),
        showing_progress() as progress,
    ):
        summary = evaluate(connection, settings, names or (), wanted, progress)
    show_evaluations(summary.done, as_json)
    show_left_out(summary, notices=as_json)
    raise typer.Exit(summary.exit_status)
