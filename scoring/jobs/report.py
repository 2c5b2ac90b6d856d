"""`report` and `export`: from the reporting views to a file."""

from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.db import registry
from scoring.db.reporting import views
from scoring.models import MODELS
from scoring.report.files import replacing, write_rows
from scoring.settings import Settings

_TITLES = {"cvd": "Cardiovascular disease"}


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
                _outcome(connection, m, name) for m in MODELS.values() for name in m.outcome_names
            ],
            "drift": {
                m["model"]: rows for m in health if (rows := _drift(connection, m["model_version"]))
            },
            "cards": cards,
        }
    with replacing(path) as draft:
        draft.write_text(render(content), encoding="utf-8")


def _outcome(connection: Connection, model: Model, name: str) -> dict[str, object]:
    active = registry.active(connection, model)
    performance: dict[tuple[str, object], views.Rows] = {}
    if active:
        order = "basis DESC, as_of DESC, dimension <> 'all', dimension, group_name"
        for row in views.rows(
            connection, "model_performance", order, model_version=active.model_version, outcome=name
        ):
            # The latest evaluation of each kind.
            if all(basis != row["basis"] or day == row["as_of"] for basis, day in performance):
                performance.setdefault((row["basis"], row["as_of"]), []).append(row)
    return {
        "name": name,
        "title": _TITLES.get(name, name.capitalize()),
        "meaning": active.card.about.get("outcome", "")
        if active
        else f"No {model.name} model is active.",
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
        "performance": performance,
    }


def _drift(connection: Connection, version: str | None) -> views.Rows:
    rows = views.rows(
        connection, "model_drift", "run_id DESC, psi DESC, input", model_version=version
    )
    return [row for row in rows if row["run_id"] == rows[0]["run_id"]]
