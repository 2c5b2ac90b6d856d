"""`explain`: all that the reporting views say of one patient."""

from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection

from scoring.db.reporting import views
from scoring.errors import NightroundsError

Row = dict[str, Any]


@dataclass(frozen=True)
class ExplainedScore:
    score: Row
    reasons: list[Row]
    # Of the note, if the score is a note's.
    passages: list[Row]


@dataclass(frozen=True)
class Explanation:
    patient: Row
    scores: list[ExplainedScore]
    not_scored: list[Row]
    # The latest comes first.
    earlier_scores: list[Row]
    # Each with the `words` of the note that state it.
    factors: list[Row]
    conditions: list[Row]
    care_gaps: list[Row]


def explain(connection: Connection, patient_id: str) -> Explanation:
    def rows(view: str, order: str) -> list[Row]:
        return views.rows(connection, view, order, patient_id=patient_id)

    def excerpts(view: str, order: str) -> list[Row]:
        """A role that may not read excerpts gets the rest."""
        return rows(view, order) if views.may_read(connection, view) else []

    with connection.begin():
        # One snapshot, so that a run under way cannot part a score from its reasons.
        connection.exec_driver_sql("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY")
        patients = rows("patient_risk", "patient_id")
        if not patients:
            raise NightroundsError("There is no patient with that id.")
        # The patient's own risks come before the scores of notes.
        scores = rows("current_risk", "note_id IS NOT NULL, outcome")
        reasons = rows("score_reasons", "rank")
        passages = excerpts("note_passages", "rank")
        history = rows("risk_history", "valid_from DESC, score_id DESC")
        mentions = excerpts("note_mentions", "start_offset")
        return Explanation(
            patient=patients[0],
            scores=[_explained(score, reasons, passages) for score in scores],
            not_scored=rows("not_scored", "outcome"),
            earlier_scores=[score for score in history if score["valid_to"]],
            factors=[
                factor | {"words": _words_for(factor, mentions)}
                for factor in rows("patient_factors", "factor")
            ],
            conditions=rows("patient_conditions", "status, condition"),
            care_gaps=rows("care_gaps", "gap, condition"),
        )


def _explained(score: Row, reasons: list[Row], passages: list[Row]) -> ExplainedScore:
    # Another model may score the same note, and the passages are the reasons of cvd alone.
    passages = passages if score["outcome"] == "cvd" else []
    return ExplainedScore(
        score,
        reasons=[reason for reason in reasons if reason["outcome"] == score["outcome"]],
        passages=[passage for passage in passages if passage["note_id"] == score["note_id"]],
    )


def _words_for(factor: Row, mentions: list[Row]) -> str | None:
    """The first statement of the factor in its note, after its cue: "Denies … diabetes"."""
    wanted = (factor["note_id"], factor["factor"], factor["status"])
    for mention in mentions:
        if (mention["note_id"], mention["factor"], mention["assertion"]) != wanted:
            continue
        bears_on_patient = (
            mention["subject"] == "patient" or mention["factor"] == "family_history_cvd"
        )
        if mention["kind"] == "statement" and bears_on_patient:
            return " … ".join(filter(None, (mention["cue"], mention["text"])))
    return None
