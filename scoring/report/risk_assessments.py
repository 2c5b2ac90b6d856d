"""Rows of `current_risk` as FHIR R4 RiskAssessment resources, for the way back into an EHR."""

import re
from calendar import isleap
from collections.abc import Iterable, Mapping
from datetime import date
from pathlib import Path
from typing import Any
from uuid import NAMESPACE_URL, uuid5

import msgspec
import polars as pl

Json = dict[str, Any]

_FHIR_ID = r"[A-Za-z0-9.-]{1,64}"
_is_id = re.compile(_FHIR_ID).fullmatch
_is_imported_note = re.compile(f"(DocumentReference|DiagnosticReport)/{_FHIR_ID}").fullmatch
_TEST_DATA = {"system": "http://terminology.hl7.org/CodeSystem/v3-ActReason", "code": "HTEST"}


def write_risk_assessments(
    path: Path, parts: Iterable[pl.DataFrame], titles: Mapping[str, str]
) -> None:
    """One to a line. `titles` has the outcomes' names in words."""
    encoder = msgspec.json.Encoder()
    with path.open("wb") as file:
        for part in parts:
            rows = part.iter_rows(named=True)
            file.write(encoder.encode_lines(_assessment(row, titles) for row in rows))


def _assessment(score: Json, titles: Mapping[str, str]) -> Json:
    patient, outcome = score["patient_id"], score["outcome"]
    title = titles.get(outcome) or outcome.replace("_", " ").capitalize()
    # A site's own ids may have characters that FHIR's may not.
    subject: Json = {"type": "Patient", "identifier": {"value": patient}}
    resource: Json = {
        "resourceType": "RiskAssessment",
        # The same each night, so that a server replaces the last one.
        "id": str(uuid5(NAMESPACE_URL, f"nightrounds:{outcome}:{patient}")),
        "status": "final",
        "method": {"text": f"Nightrounds {score['model_version']}"},
        "code": {"text": outcome},
        "subject": {"reference": f"Patient/{patient}"} if _is_id(patient) else subject,
        "occurrenceDateTime": score["scored_at"].isoformat(timespec="seconds"),
        "prediction": [_prediction(score, title)],
    }
    if _is_imported_note(score["note_id"] or ""):
        resource["basis"] = [{"reference": score["note_id"]}]
    if score["synthetic"]:
        resource["meta"] = {"security": [_TEST_DATA]}
    if cautions := _cautions(score):
        resource["note"] = [{"text": text} for text in cautions]
    return resource


def _prediction(score: Json, title: str) -> Json:
    years, start = score["horizon_years"], score["index_date"]
    prediction: Json = {
        "outcome": {"text": title if years else f"{title}, present or past"},
        # R4 has it as a percentage.
        "probabilityDecimal": round(100 * score["probability"], 4),
    }
    if not score["expired"]:
        prediction["qualitativeRisk"] = {"text": score["category_label"]}
    if years:
        prediction["whenPeriod"] = {"start": start, "end": _years_after(start, years)}
    return prediction


def _years_after(day: date, years: int) -> date:
    year = day.year + years
    is_lost = (day.month, day.day) == (2, 29) and not isleap(year)
    return date(year, day.month, 28 if is_lost else day.day)


def _cautions(score: Json) -> list[str]:
    cautions = [score["flags"]] if score["flags"] else []
    if score["expired"]:
        cautions.append("The period of this risk has passed, and there are no newer records.")
    if score["synthetic"]:
        cautions.append("The model learned from synthetic records, so this says nothing real.")
    return cautions
