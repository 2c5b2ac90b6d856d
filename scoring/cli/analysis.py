"""Commands for reading the results: explain, export, report and dictionary."""

from pathlib import Path
from typing import Annotated, Any

import typer

from scoring.cli.session import session
from scoring.cli.terminal import heading, say, show_table
from scoring.errors import NightroundsError

_HISTORY_ROWS = 8


def explain(patient: Annotated[str, typer.Argument(help="The patient's id.")]) -> None:
    """Show one patient's scores, their reasons and history, and what the notes say."""
    from scoring.db.reporting import views

    orders = {
        "patient_risk": "1",
        "current_risk": "outcome = 'cvd', outcome",
        "not_scored": "outcome",
        "score_reasons": "rank",
        "risk_history": "valid_from DESC, score_id DESC",
        "patient_factors": "factor",
        "care_gaps": "gap, condition",
        "note_passages": "rank",
        "note_mentions": "start_offset",
    }
    with session() as (connection, settings), connection.begin():
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        found = {
            view: views.rows(connection, view, order, patient_id=patient)
            # A role that may not read excerpts gets the rest.
            if not view.startswith("note_") or views.may_read(connection, view)
            else []
            for view, order in orders.items()
        }
    if not found["patient_risk"]:
        raise NightroundsError("There is no patient with that id.")
    [person] = found["patient_risk"]
    age = None if person["age"] is None else f"{person['age']} years"
    say(
        ", ".join(
            filter(None, (patient, age, person["sex"], person["clinic"], person["clinician"]))
        )
    )
    for score in found["current_risk"]:
        own = {
            view: [r for r in rows if r.get("outcome") == score["outcome"]]
            for view, rows in found.items()
        }
        _show_score(score, own["score_reasons"])
        for passage in found["note_passages"]:
            if passage["note_id"] == score["note_id"]:
                say(f'  "{" ".join(passage["text"].split())}"')
    for row in found["not_scored"]:
        heading(f"{row['outcome']}: no score ({row['reason']})")
    history = [
        (
            r["outcome"],
            r["valid_from"].astimezone(settings.zone).date(),
            r["valid_to"].astimezone(settings.zone).date(),
            f"{r['probability']:.1%}",
            r["category_label"],
            r["cause"],
            r["model_version"],
        )
        for r in found["risk_history"]
        if r["valid_to"]
    ]
    title = "Earlier scores" + f" (the last {_HISTORY_ROWS} of {len(history)})" * (
        len(history) > _HISTORY_ROWS
    )
    _section(
        title,
        ("outcome", "from", "to", "risk", "category", "cause", "version"),
        history[:_HISTORY_ROWS],
    )
    words = {
        (m["note_id"], m["factor"], m["assertion"]): " … ".join(filter(None, (m["cue"], m["text"])))
        for m in reversed(found["note_mentions"])
        if m["kind"] == "statement"
        and (m["subject"] == "patient" or m["factor"] == "family_history_cvd")
    }
    columns = ("factor", "status", "value", "note_id", "note_date")
    factors = [
        (*(f[name] for name in columns), words.get((f["note_id"], f["factor"], f["status"])))
        for f in found["patient_factors"]
    ]
    _section("In the notes", (*columns, "words"), factors)
    parts = ("gap", "condition", "evidence", "evidence_date")
    _section("Care gaps", parts, [[gap[name] for name in parts] for gap in found["care_gaps"]])


def _show_score(score: dict[str, Any], reasons: list[dict[str, Any]]) -> None:
    if score["horizon_years"]:
        meaning = f"within {score['horizon_years']} years of {score['index_date']}"
    else:
        meaning = (
            f"that note {score['note_id']} of {score['index_date']} shows present or past disease"
        )
    heading(f"{score['outcome']}: {score['probability']:.1%} {meaning}, {score['category_label']}")
    since = f"{score['model_version']}, run {score['run_id']}"
    say("; ".join(filter(None, (score["flags"], since))))
    rows = ((r["reason"], r["value"], f"{r['contribution']:+.2f}") for r in reasons)
    show_table(("reason", "value", "log odds"), rows, (False, False, True))


def _section(title: str, columns: tuple[str, ...], rows: list[Any]) -> None:
    if rows:
        heading(title)
        show_table([name.replace("_", " ") for name in columns], rows)


def export(
    view: Annotated[str, typer.Argument(help="A view in schema reporting, such as patient_risk.")],
    out: Annotated[
        Path | None, typer.Option(help="A .csv, .parquet or .xlsx file. VIEW.csv unless set.")
    ] = None,
) -> None:
    """Write a view to a file that only you can read."""
    from scoring.jobs.report import export

    path = out or Path(f"{view}.csv")
    with session() as (connection, _):
        say(f"Wrote {export(connection, view, path):,} rows to {path}.")


def report(
    out: Annotated[Path, typer.Option(help="The HTML file to write.")] = Path("report.html"),
) -> None:
    """Write one HTML page on runs, coverage, validation and drift. It names no patient."""
    from scoring.jobs.report import report

    with session() as (connection, settings):
        report(connection, settings, out)
    say(f"Wrote {out}.")


def dictionary() -> None:
    """Print every reporting view and column with its meaning, as Markdown."""
    from scoring.db.reporting import views

    with session() as (connection, _), connection.begin():
        described = views.dictionary(connection)
    print("# Data dictionary\n")
    print("Made by `nightrounds dictionary` from the comments in schema `reporting`.")
    for (view, grain), columns in described.items():
        print(f"\n## {view}\n\n{grain}\n\n| Column | Type | Meaning |\n| --- | --- | --- |")
        for column in columns:
            print("| {} | {} | {} |".format(*column))
