"""`nightrounds status`."""

import json
from typing import Any
from zoneinfo import ZoneInfo

import typer

from scoring.cli.options import AsJson
from scoring.cli.session import session
from scoring.cli.terminal import notify, say, show_table

# By the `health` of reporting.run_health.
_UNWELL = {
    "failed": "failed",
    "interrupted": "was interrupted. The next run carries on from there",
    "missed": "is overdue. Check that the scheduler or cron job is up",
}
_TEXT_COLUMNS = ("model", "health", "version", "last success")
_COUNTS = ("scored", "not_scored", "unchanged", "withdrawn")


def status(as_json: AsJson = False) -> None:
    """Show each model's last run. Exits with 1 if a night was missed or failed."""
    from scoring.db.reporting import views
    from scoring.db.results import shadow_scores

    with session() as (connection, settings), connection.begin():
        runs = views.rows(connection, "run_health", "model")
        # An analyst may see the nights' health, and not the tables behind it.
        may_see_trials = views.may_read(connection, "shadows", schema="nightrounds")
        failed_trials = shadow_scores.failures(connection) if may_see_trials else {}
    if as_json:
        print(json.dumps(runs, default=str, indent=2))
    else:
        _show_runs(runs, settings.zone)

    # Beside JSON, words go to standard error.
    tell = notify if as_json else say
    for run in runs:
        if trouble := _UNWELL.get(run["health"]):
            tell(f"{run['model']}: the run {trouble}. {run['error'] or ''}".strip())
        if run["drifted"]:
            tell(f"{run['model']}: drift from the training data in {run['drifted']}.")
    for version, error in failed_trials.items():
        tell(f"The silent trial of {version} failed, which changed no live score. {error}")
    if all(run["health"] == "inactive" for run in runs):
        tell("No model is active, so nothing is scored. Run `nightrounds train --activate`.")
        raise typer.Exit(1)
    if any(run["health"] in _UNWELL for run in runs):
        raise typer.Exit(1)


def _show_runs(runs: list[dict[str, Any]], zone: ZoneInfo) -> None:
    figures = ["seconds", *(name.replace("_", " ") for name in _COUNTS)]
    columns = [*_TEXT_COLUMNS, *figures, "records up to"]
    rows = [_cells_of(run, zone) for run in runs]
    show_table(columns, rows, numeric=[name in figures for name in columns])


def _cells_of(run: dict[str, Any], zone: ZoneInfo) -> list[object]:
    succeeded_at = run["last_success_at"]
    return [
        run["model"],
        run["health"],
        run["model_version"],
        f"{succeeded_at.astimezone(zone):%Y-%m-%d %H:%M}" if succeeded_at else None,
        run["seconds"],
        *(None if run[name] is None else f"{run[name]:,}" for name in _COUNTS),
        run["data_through"],
    ]
