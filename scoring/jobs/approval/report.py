"""`report`: one page for those who approve a model, and those who watch over it."""

from datetime import date
from pathlib import Path

from sqlalchemy import Connection

from scoring.contract.model import Model
from scoring.contract.outcomes import Outcome, threshold_in_use
from scoring.contract.validation import Validation
from scoring.contract.version import Card
from scoring.db import registry
from scoring.db.reporting import views
from scoring.db.results import history
from scoring.models import MODELS
from scoring.report.evidence import Compared, Evidence
from scoring.report.files import replacing
from scoring.report.page import render
from scoring.settings import Settings

_MONTHS = 12
# Each kind of evaluation has a heading and an explanation. The first that a version has is shown
# in full.
_KINDS = {
    "out of fold": (
        "On all the patients of training, out of fold",
        "Each patient was scored by the parts of the model that were not fitted to them. This has "
        "five times the outcomes of the test. Most of these patients helped to calibrate the "
        "model, so take its overall calibration from the test patients.",
    ),
    "site": (
        "On patients here whom it was not trained on, as of {day}",
        "Each was scored on past records alone, as a run would have scored them at the time.",
    ),
    "test": ("On test patients, at training", "Nothing was fitted to them."),
    "observed": (
        "Past scores against their outcomes, as of {day}",
        "These are scores that the nights really gave, and whose horizon has passed.",
    ),
    "backtest": (
        "Backtest, as of {day}",
        "A version was trained and scored on the records up to that day.",
    ),
}


def report(
    connection: Connection, settings: Settings, path: Path, calls_a_month: int | None = None
) -> None:
    with connection.begin():
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        cards = views.rows(connection, "model_card", "status, model, trained_at")
        health = views.rows(connection, "run_health", "model")
        content = {
            "today": settings.today(),
            "zone": settings.zone,
            "calls_a_month": calls_a_month,
            "health": health,
            "outcomes": [
                section
                for model in MODELS.values()
                for section in _sections(connection, model, calls_a_month)
            ],
            "drift": {
                m["model"]: rows for m in health if (rows := _drift(connection, m["model_version"]))
            },
            "cards": [card for card in cards if card["status"] != "retired"],
        }
    with replacing(path) as draft:
        draft.write_text(render(content), encoding="utf-8")


def _sections(connection: Connection, model: Model, calls: int | None) -> list[dict[str, object]]:
    active = registry.active(connection, model)
    rivals = _rivals(connection, model)
    shown = [version for version in (active, *rivals) if version]
    # A candidate may have an outcome of the site's own that the active version lacks.
    with_outcomes = [model.for_options(version.card.options) for version in shown] or [model]
    outcomes = {outcome.name: outcome for one in with_outcomes for outcome in one.outcomes}
    sections = []
    for name, outcome in outcomes.items():
        coverage = views.rows(
            connection,
            "coverage_summary",
            "reason <> 'scored', patients DESC NULLS LAST, reason",
            outcome=name,
        )
        scored = next((row["patients"] for row in coverage if row["reason"] == "scored"), None)
        capacity = _MONTHS * calls / scored if calls and scored else None
        evidence = {
            version.model_version: _evidence(connection, version, outcome, capacity)
            for version in shown
        }
        compared = [Compared(*found) for found in history.comparisons(connection, name)]
        sections.append(
            _today(connection, model, outcome, active)
            | {
                "coverage": coverage,
                "scored": scored,
                "active": active and active.model_version,
                "evidence": evidence,
                "comparisons": [one for one in compared if {one.first, one.second} <= {*evidence}],
            }
        )
    return sections


def _rivals(connection: Connection, model: Model) -> list[registry.Version]:
    """The versions on a silent trial, any that has been compared, and the latest candidate."""
    usable = [
        version
        for version in registry.versions(connection, {model.name: model})
        if version.status != "active" and isinstance(version.card_or_fault, Card)
    ]
    candidates = [version.model_version for version in usable if version.status == "candidate"]
    on_trial = [version.model_version for version in registry.shadows_of(connection, model)]
    compared = history.compared_versions(connection).intersection(candidates)
    wanted = {*on_trial, *compared, *candidates[-1:]}
    return [version for version in usable if version.model_version in wanted]


def _today(
    connection: Connection, model: Model, outcome: Outcome, active: registry.Version | None
) -> dict[str, object]:
    name = outcome.name
    meaning = f"No {model.name} model is active."
    reasons: views.Rows = []
    if active and name in active.card.cut_points:
        # A site's own outcome is described under its name.
        meaning = active.card.about.get(f"outcome {name}") or active.card.about.get("outcome", "")
        threshold = threshold_in_use(active.card.cut_points[name])
        reasons = views.commonest_reasons(connection, name, threshold)
    months = views.rows(connection, "risk_monthly", "month, category", outcome=name)
    recent = sorted({row["month"] for row in months})[-_MONTHS:]
    return {
        "name": name,
        "title": outcome.title,
        "meaning": meaning,
        "labels": outcome.labels,
        "categories": views.rows(
            connection, "population_summary", "category", outcome=name, dimension="all"
        ),
        "reasons": reasons,
        "months": {
            month: {row["category"]: row["patients"] for row in months if row["month"] == month}
            for month in recent
        },
    }


def _evidence(
    connection: Connection, version: registry.Version, outcome: Outcome, capacity: float | None
) -> list[Evidence]:
    card = version.card
    found: dict[str, tuple[date, Validation]] = history.latest_evaluations(
        connection, version.model_version, outcome.name
    )
    for kind, by_outcome in (("out of fold", card.out_of_fold), ("test", card.validation)):
        if outcome.name in by_outcome:
            found[kind] = (version.trained_at.date(), by_outcome[outcome.name])
    return [
        Evidence(
            heading=heading.format(day=found[kind][0]),
            explanation=explanation,
            validation=found[kind][1],
            cut_points=dict(zip(outcome.labels[1:], card.cut_points[outcome.name], strict=True)),
            capacity=capacity,
        )
        for kind, (heading, explanation) in _KINDS.items()
        if kind in found
    ]


def _drift(connection: Connection, version: str | None) -> views.Rows:
    rows = views.rows(
        connection, "model_drift", "run_id DESC, psi DESC, input", model_version=version
    )
    return [row for row in rows if row["run_id"] == rows[0]["run_id"]]
