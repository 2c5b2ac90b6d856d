"""`report` and `export`: from the reporting views to a file."""

from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome
from scoring.db import registry
from scoring.db.reporting import views
from scoring.models import MODELS
from scoring.report.files import replacing, write_rows
from scoring.settings import Settings


def export(connection: Connection, view: str, path: Path) -> int:
    with connection.begin():
        return write_rows(path, views.stream(connection, view))


def report(connection: Connection, settings: Settings, path: Path) -> None:
    from scoring.report.page import render

    with connection.begin():
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cards = [
            card
            for card in views.rows(connection, "model_card", "status, model, trained_at")
            if card["status"] != "retired"
        ]
        health = views.rows(connection, "run_health", "model")
        content = {
            "today": settings.today(),
            "zone": settings.zone,
            "health": health,
            "outcomes": [
                _outcome(connection, model, outcome)
                for model in MODELS.values()
                for outcome in _served(connection, model).outcomes
            ],
            "drift": {
                m["model"]: rows for m in health if (rows := _drift(connection, m["model_version"]))
            },
            "cards": cards,
        }
    with replacing(path) as draft:
        draft.write_text(render(content), encoding="utf-8")


def _served(connection: Connection, model: Model) -> Model:
    active = registry.active(connection, model)
    return model.for_options(active.card.options) if active else model


def _outcome(connection: Connection, model: Model, outcome: Outcome) -> dict[str, object]:
    name = outcome.name
    active = registry.active(connection, model)
    meaning = f"No {model.name} model is active."
    if active:
        # A site's own outcome is described under its name.
        meaning = active.card.about.get(f"outcome {name}") or active.card.about.get("outcome", "")
    return {
        "name": name,
        "title": outcome.title,
        "meaning": meaning,
        "coverage": views.rows(
            connection,
            "coverage_summary",
            "reason <> 'scored', patients DESC NULLS LAST, reason",
            outcome=name,
        ),
        "categories": views.rows(
            connection, "population_summary", "category", outcome=name, dimension="all"
        ),
        "validation": active and active.card.validation.get(name),
        "performance": _performance(connection, active.model_version, name) if active else {},
    }


def _performance(
    connection: Connection, version: str, outcome: str
) -> dict[tuple[str, object], views.Rows]:
    """The rows of the latest evaluation of each kind, by that kind and its date."""
    order = "basis DESC, as_of DESC, dimension <> 'all', dimension, group_name"
    rows = views.rows(
        connection, "model_performance", order, model_version=version, outcome=outcome
    )
    latest: dict[str, object] = {}
    performance: dict[tuple[str, object], views.Rows] = {}
    for row in rows:
        basis = row["basis"]
        latest.setdefault(basis, row["as_of"])
        if row["as_of"] == latest[basis]:
            performance.setdefault((basis, row["as_of"]), []).append(row)
    return performance


def _drift(connection: Connection, version: str | None) -> views.Rows:
    rows = views.rows(
        connection, "model_drift", "run_id DESC, psi DESC, input", model_version=version
    )
    return [row for row in rows if row["run_id"] == rows[0]["run_id"]]
