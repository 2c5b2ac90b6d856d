"""The tables of `evaluate` and `models compare`."""

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from scoring.cli.terminal import heading, say, show_table
from scoring.contract.evidence import Estimate, Table

if TYPE_CHECKING:
    from scoring.jobs.training.evaluate import Evaluation


def show_evaluations(evaluations: "list[Evaluation]", as_json: bool) -> None:
    if as_json:
        print(json.dumps([asdict(done) for done in evaluations], indent=2))
        return
    for done in evaluations:
        caveat = " (synthetic data)" if done.synthetic else ""
        for table in done.tables:
            heading(f"{done.model}: {table.title}{caveat}")
            _show(table)


def _show(table: Table) -> None:
    # Not every row has every column, and one that no row fills is left out.
    named = dict.fromkeys(name for row in table.rows for name in row)
    columns = [name for name in named if any(row.get(name) is not None for row in table.rows)]
    if columns:
        show_table(columns, ([_cell(row.get(name)) for name in columns] for row in table.rows))
    if table.note:
        say(table.note)


def _cell(value: object) -> str:
    if isinstance(value, Estimate):
        to = " to " if value.low < 0 else "-"
        return f"{_cell(value.value)} ({_cell(value.low)}{to}{_cell(value.high)})"
    if isinstance(value, float):
        return f"{value:.4f}" if 0 < abs(value) < 0.1 else f"{value:.3f}"
    if isinstance(value, int):
        return f"{value:,}"
    return str(value or "")
