"""`nightrounds explain`."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING
from zoneinfo import ZoneInfo

from scoring.cli.options import PatientId
from scoring.cli.session import session
from scoring.cli.terminal import heading, say, show_table

if TYPE_CHECKING:
    from scoring.jobs.explain import ExplainedScore, Row

_HISTORY_ROWS = 8


def explain(patient: PatientId) -> None:
    """Show one patient's scores, their reasons and history, and what the notes say."""
    from scoring.jobs.explain import explain

    with session() as (connection, settings):
        found = explain(connection, patient)
    _show_patient(found.patient)
    for explained in found.scores:
        _show_score(explained)
    for row in found.not_scored:
        heading(f"{row['outcome']}: no score ({row['reason']})")
    _show_history(found.earlier_scores, settings.zone)
    _show_section("Conditions", found.conditions, ("condition", "status", "since", "evidence"))
    factor_columns = ("factor", "status", "value", "note_id", "note_date", "words")
    _show_section("In the notes", found.factors, factor_columns)
    _show_section("Care gaps", found.care_gaps, ("gap", "condition", "evidence", "evidence_date"))


def _show_patient(patient: Row) -> None:
    age = None if patient["age"] is None else f"{patient['age']} years"
    details = (patient["patient_id"], age, patient["sex"], patient["clinic"], patient["clinician"])
    say(", ".join(filter(None, details)))


def _show_score(explained: ExplainedScore) -> None:
    score = explained.score
    day = score["index_date"]
    if score["horizon_years"]:
        meaning = f"within {score['horizon_years']} years of {day}"
    else:
        record = f"note {score['note_id']}" if score["note_id"] else "the record"
        meaning = f"that {record} of {day} shows present or past disease"
    heading(f"{score['outcome']}: {score['probability']:.1%} {meaning}, {score['category_label']}")
    origin = f"{score['model_version']}, run {score['run_id']}"
    say("; ".join(filter(None, (score["flags"], origin))))
    rows = [
        (reason["reason"], reason["value"], f"{reason['contribution']:+.2f}")
        for reason in explained.reasons
    ]
    show_table(("reason", "value", "log odds"), rows, numeric=(False, False, True))
    for passage in explained.passages:
        on_one_line = " ".join(passage["text"].split())
        say(f'  "{on_one_line}"')


def _show_history(scores: list[Row], zone: ZoneInfo) -> None:
    title = "Earlier scores"
    if len(scores) > _HISTORY_ROWS:
        title += f" (the last {_HISTORY_ROWS} of {len(scores)})"
    rows = [
        {
            "outcome": score["outcome"],
            "from": score["valid_from"].astimezone(zone).date(),
            "to": score["valid_to"].astimezone(zone).date(),
            "risk": f"{score['probability']:.1%}",
            "category": score["category_label"],
            "cause": score["cause"],
            "version": score["model_version"],
        }
        for score in scores[:_HISTORY_ROWS]
    ]
    _show_section(title, rows, ("outcome", "from", "to", "risk", "category", "cause", "version"))


def _show_section(title: str, rows: list[Row], columns: Sequence[str]) -> None:
    if not rows:
        return
    heading(title)
    headers = [name.replace("_", " ") for name in columns]
    show_table(headers, ([row[name] for name in columns] for row in rows))
