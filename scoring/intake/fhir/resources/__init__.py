"""The types of resource that we read. Each says what it refers to, and gives its rows."""

import msgspec

from scoring.intake.fhir.datatypes import Element, Meta
from scoring.intake.fhir.resources.base import Resource
from scoring.intake.fhir.resources.claims import Coverage, ExplanationOfBenefit
from scoring.intake.fhir.resources.conditions import Condition
from scoring.intake.fhir.resources.drugs import Medication
from scoring.intake.fhir.resources.encounters import Encounter
from scoring.intake.fhir.resources.medications import (
    MedicationRequest,
    MedicationStatement,
)
from scoring.intake.fhir.resources.notes import DiagnosticReport, DocumentReference
from scoring.intake.fhir.resources.observations import Observation
from scoring.intake.fhir.resources.patients import Patient

# A type comes after those that it draws on.
_IN_ORDER: tuple[type[Resource], ...] = (
    Patient,
    Coverage,
    Medication,
    Encounter,
    Condition,
    Observation,
    MedicationRequest,
    MedicationStatement,
    DocumentReference,
    DiagnosticReport,
    ExplanationOfBenefit,
)
TYPES = {kind.__name__: kind for kind in _IN_ORDER}
RANKS = {name: rank for rank, name in enumerate(TYPES)}


class Request(Element):
    method: str = ""
    url: str = ""


class BundleEntry(Element):
    full_url: str = ""
    # Decoded one at a time, so that a fault can be placed and other types skipped.
    resource: msgspec.Raw = msgspec.Raw()
    request: Request | None = None


class Bundle(Element, tag_field="resourceType", tag=True):
    meta: Meta | None = None
    type: str = ""
    entry: tuple[BundleEntry, ...] = ()
