"""The synthetic hospital gives the same results as FHIR and as tables."""

import polars as pl
import pytest
from fhir_files import (
    ICD10,
    LOINC,
    RXNORM,
    attachment,
    claim,
    coded,
    condition,
    coverage,
    document,
    encounter,
    observation,
    order,
    patient,
    quantity,
    ref,
    status,
    write,
)
from support import hospital

from scoring.demo.observations import with_visits_as_observations

SYSTEMS = {
    "icd9cm": "http://hl7.org/fhir/sid/icd-9-cm",
    "icd10cm": ICD10,
    "loinc": LOINC,
    "rxnorm": RXNORM,
    "atc": "http://www.whocc.no/atc",
    "local": "urn:example:local",
}
CLASSES = {"outpatient": "AMB", "inpatient": "IMP", "emergency": "EMER", "other": "HH"}
OF_EXAMS = "outcome IN ('hypertension', 'diabetes')"
QUERIES = {
    "claims": "SELECT patient_id, setting, start_date, end_date, paid_amount, status, "
    "diagnosis_system, diagnosis_codes, drug_codes FROM ehr.claims",
    "conditions": "SELECT patient_id, condition, status, since FROM reporting.patient_conditions",
    "unscored": f"SELECT patient_id, outcome FROM reporting.not_scored WHERE {OF_EXAMS}",
    "scores": "SELECT patient_id, outcome, index_date, probability FROM reporting.current_risk "
    f"WHERE {OF_EXAMS}",
}


def rows_of(frame):
    return frame.with_columns(pl.col(pl.Date).cast(pl.String)).iter_rows(named=True)


def who(row):
    return ref(f"Patient/{row['patient_id']}")


def period(row):
    return {"start": row["start_date"]} | ({"end": row["end_date"]} if row["end_date"] else {})


def concept(system, *codes):
    return coded(*(part for code in codes for part in (SYSTEMS[system], code)))


def visit(row):
    """One Encounter stands for all of a patient's care in a setting."""
    return row["setting"] and ref(f"Encounter/{row['patient_id']}-{row['setting']}")


def people(records):
    for row in rows_of(records["patients"]):
        life = {"birthDate": row["birth_date"], "deceasedDateTime": row["death_date"]}
        yield patient(row["patient_id"], gender=row["sex"], **life)
        for setting, code in CLASSES.items():
            yield encounter(f"{row['patient_id']}-{setting}", code, subject=who(row))
    for number, row in enumerate(rows_of(records["coverage"])):
        yield coverage(str(number), beneficiary=who(row), period=period(row))


def charts(records):
    for row in rows_of(records["conditions"]):
        yield condition(
            row["condition_id"],
            subject=who(row),
            encounter=visit(row),
            code=concept(row["code_system"], row["code"]),
            onsetDateTime=row["condition_date"],
            clinicalStatus=status(row["status"]),
        )
    # FHIR has no flag on an exam. It has the entry in the problem list that the flag stands for.
    for flag, code in (("hypertension", "I10"), ("diabetes", "E11.9")):
        first = records["visits"].filter(flag).group_by("patient_id").agg(pl.min("visit_date"))
        for row in rows_of(first):
            elements = {"code": coded(ICD10, code), "onsetDateTime": row["visit_date"]}
            yield condition(f"{row['patient_id']}-{flag}", subject=who(row), **elements)
    for row in rows_of(records["medications"]):
        drug = concept(row["code_system"], row["code"]) if row["code"] else {}
        yield order(
            row["medication_id"],
            subject=who(row),
            authoredOn=row["start_date"],
            dispenseRequest={"validityPeriod": period(row)},
            medicationCodeableConcept=drug | {"text": row["name"]},
        )
    for row in rows_of(records["observations"]):
        is_number = row["value"].replace(".", "").isdigit() and row["unit"]
        yield observation(
            row["observation_id"],
            subject=who(row),
            encounter=visit(row),
            code=concept(row["code_system"], row["code"]),
            effectiveDateTime=f"{row['observation_date']}T23:30:00-05:00",
            valueQuantity=quantity(float(row["value"]), row["unit"]) if is_number else None,
            valueString=None if is_number else row["value"],
        )
    for row in rows_of(records["notes"]):
        text = attachment(row["text"])
        yield document(row["note_id"], text, subject=who(row), date=row["note_date"])


def claims(records):
    for lines in records["claims"].sort("line_number").partition_by("claim_id"):
        diagnoses, items = [], []
        for row in rows_of(lines):
            numbers = []
            for code in row["diagnosis_codes"] or []:
                numbers.append(len(diagnoses) + 1)
                named = concept(row["diagnosis_system"], code)
                diagnoses.append({"sequence": numbers[-1], "diagnosisCodeableConcept": named})
            paid = {"category": status("benefit"), "amount": {"value": row["paid_amount"]}}
            items.append(
                {
                    "diagnosisSequence": numbers,
                    "productOrService": concept(row["drug_system"], *row["drug_codes"] or []),
                    "servicedPeriod": period(row),
                    "adjudication": [paid],
                }
            )
        yield claim(
            row["claim_id"],
            patient=who(row),
            status="cancelled" if row["status"] == "reversed" else "active",
            subType=status(row["setting"]),
            diagnosis=diagnoses,
            item=items,
            payment={"type": status(row["status"])},
        )


def results(database):
    """Patient p was added to the hospital by a fixture."""
    return {
        name: database.rows(f"SELECT * FROM ({query}) AS q WHERE patient_id <> 'p' ORDER BY q")
        for name, query in QUERIES.items()
    }


def test_it_gives_the_same_claims_conditions_and_exam_scores(scored, trained, tmp_path):
    records = with_visits_as_observations(hospital(60, seed=1).records)
    export = write(tmp_path / "all.ndjson", [*claims(records), *charts(records), *people(records)])
    trained.rows(f"TRUNCATE {', '.join(f'ehr.{name}' for name in records)}")
    trained.load(export)
    trained.run("notes", "exams")

    as_tables, as_fhir = results(scored), results(trained)

    assert len(as_tables["conditions"]) > 20
    assert len(as_tables["scores"]) > 40
    for name in ("claims", "conditions", "unscored"):
        assert as_fhir[name] == as_tables[name], name
    assert as_fhir["scores"] == [
        (*row[:-1], pytest.approx(row[-1], abs=1e-6)) for row in as_tables["scores"]
    ]
