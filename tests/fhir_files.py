"""Small FHIR resources, and files of them."""

import json
from base64 import b64encode

LOINC = "http://loinc.org"
SNOMED = "http://snomed.info/sct"
ICD10 = "http://hl7.org/fhir/sid/icd-10-cm"
RXNORM = "http://www.nlm.nih.gov/research/umls/rxnorm"
UCUM = "http://unitsofmeasure.org"
DAY = "2020-03-04"


def ref(reference):
    return {"reference": reference}


def coded(*pairs, **others):
    """From a system and a code, then another system and code, and so on."""
    codings = zip(pairs[::2], pairs[1::2], strict=True)
    return {"coding": [{"system": system, "code": code} for system, code in codings], **others}


def status(code):
    return {"coding": [{"code": code}]}


def quantity(value, unit, **others):
    return {"value": value, "system": UCUM, "code": unit, **others}


def attachment(text, content_type="text/plain", charset="utf-8"):
    return {"contentType": content_type, "data": b64encode(text.encode(charset)).decode()}


def resource(kind, id, updated=None, **elements):
    """An element that is None is left out."""
    meta = updated and {"lastUpdated": f"{updated}T00:00:00Z"}
    elements = {"resourceType": kind, "id": id, "meta": meta, **elements}
    return {name: value for name, value in elements.items() if value is not None}


def _maker(kind, **usual):
    return lambda id, **elements: resource(kind, id, **usual | elements)


_P = ref("Patient/p")
patient = _maker("Patient", gender="female", birthDate="1960-05-06")
condition = _maker("Condition", subject=_P, code=coded(ICD10, "I10"), onsetDateTime=DAY)
coverage = _maker("Coverage", beneficiary=_P, period={"start": "2020-01-01"})
claim = _maker("ExplanationOfBenefit", patient=_P, billablePeriod={"start": DAY, "end": DAY})
medication = _maker("Medication", code=coded(RXNORM, "6809", text="metformin"))
observation = _maker(
    "Observation",
    subject=_P,
    code=coded(LOINC, "29463-7"),
    effectiveDateTime=DAY,
    valueQuantity=quantity(80, "kg"),
)
_DRUG = {"subject": _P, "medicationCodeableConcept": coded(RXNORM, "29046", text="lisinopril")}
order = _maker("MedicationRequest", authoredOn=DAY, **_DRUG)
statement = _maker("MedicationStatement", effectiveDateTime=DAY, **_DRUG)
report = _maker("DiagnosticReport", subject=_P, effectiveDateTime=DAY)


def encounter(id, kind, **elements):
    usual = {"subject": _P, "class": {"code": kind}, "period": {"start": "2019-07-08T09:00:00Z"}}
    return resource("Encounter", id, **usual | elements)


def document(id, *attachments, **elements):
    content = [{"attachment": one} for one in attachments]
    return resource(
        "DocumentReference", id, content=content, **{"subject": _P, "date": DAY} | elements
    )


def pressures(id, systolic, diastolic=None, **elements):
    parts = [
        {"code": coded(LOINC, code), "valueQuantity": quantity(value, "mm[Hg]")}
        for code, value in (("8480-6", systolic), ("8462-4", diastolic))
        if value
    ]
    panel = {"code": coded(LOINC, "85354-9"), "valueQuantity": None, "component": parts}
    return observation(id, **panel | elements)


def bundle(*entries, **elements):
    return {"resourceType": "Bundle", "entry": list(entries), **elements}


def deletion(*references):
    return bundle(*({"request": {"method": "DELETE", "url": url}} for url in references))


def write(path, resources):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("".join(json.dumps(one) + "\n" for one in resources))
    return path
