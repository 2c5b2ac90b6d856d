"""`nightrounds evaluate`."""

import json
from dataclasses import asdict
from datetime import datetime
from typing import Annotated

import typer

from scoring.cli.options import Horizon, Method, Models, Seed
from scoring.cli.session import session
from scoring.cli.summaries import show_left_out
from scoring.cli.terminal import heading, say, show_table, showing_progress
from scoring.contract.evidence import Estimate, Table


def evaluate(
    models: Models = None,
    thorough: Annotated[
        bool, typer.Option("--all", help="Add the paper's comparisons. It takes much longer.")
    ] = False,
    index_date: Annotated[
        datetime | None,
        typer.Option(formats=["%Y-%m-%d"], help="For claims: judge only this day's scores."),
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
    """Cross-validate beside simpler methods, and compare past scores with their outcomes."""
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
        summary = evaluate(connection, settings, models or (), wanted, progress)
    if as_json:
        print(json.dumps([asdict(done) for done in summary.done], indent=2))
    else:
        for done in summary.done:
            caveat = " (synthetic data)" if done.synthetic else ""
            for table in done.tables:
                heading(f"{done.model}: {table.title}{caveat}")
                _show(table)
    show_left_out(summary, notices=as_json)
    raise typer.Exit(summary.exit_status)


def _show(table: Table) -> None:
    # Not every row has every column.
    columns = list(dict.fromkeys(name for row in table.rows for name in row))
    if columns:
        show_table(columns, ([_cell(row.get(name)) for name in columns] for row in table.rows))
    if table.note:
        say(table.note)


def _cell(value: object) -> str:
    if isinstance(value, Estimate):
        return f"{_cell(value.value)} ({_cell(value.low)}-{_cell(value.high)})"
    if isinstance(value, float):
        return f"{value:.4f}" if 0 < abs(value) < 0.1 else f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value or "")
