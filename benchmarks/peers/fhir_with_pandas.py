"""A bulk export into the same tables, by a script of json, pandas and COPY.

    python fhir_with_pandas.py URL FOLDER sound|bare

Both ways give as many rows as we do on the benchmark's export. They go by file name, know only
plain references and first codings, and keep nothing for a later export to refer to.

The sound one can be run each night: it drops what was entered in error, checks the dates, and
updates the rows that it has seen before. The bare one only appends, and fails at a second run.
"""

import base64
import json
import sys
from itertools import islice
from pathlib import Path

import pandas as pd
import psycopg

RESOURCES_AT_ONCE = 50_000
SETTINGS = {"AMB": "outpatient", "IMP": "inpatient", "EMER": "emergency"}
SYSTEMS = {
    "http://loinc.org": "loinc",
    "http://snomed.info/sct": "snomed",
    "http://www.nlm.nih.gov/research/umls/rxnorm": "rxnorm",
}
settings = {}
diagnoses = {}


def patient_of(reference):
    return reference["reference"].removeprefix("Patient/")


def setting_of(resource):
    return settings.get(resource.get("encounter", {}).get("reference"))


def code_of(concept):
    coding = concept["coding"][0]
    return SYSTEMS.get(coding["system"]), coding["code"]


def patient(r):
    race = next(one for one in r["extension"] if one["url"].endswith("race"))
    words = race["extension"][-1]["valueString"]
    yield r["id"], r["birthDate"], r["gender"], r.get("deceasedDateTime"), words


def encounter(r):
    settings[f"Encounter/{r['id']}"] = SETTINGS.get(r["class"]["code"], "other")
    return ()


def condition(r):
    key = f"Condition/{r['id']}"
    system, diagnoses[key] = code_of(r["code"])
    status = r["clinicalStatus"]["coding"][0]["code"]
    day = r["onsetDateTime"]
    yield key, patient_of(r["subject"]), day, system, diagnoses[key], status, setting_of(r)


def observation(r):
    who, setting = patient_of(r["subject"]), setting_of(r)
    for number, part in enumerate(r.get("component", [r])):
        quantity = part.get("valueQuantity", {})
        answer = part.get("valueCodeableConcept", {}).get("text") or part.get("valueString")
        key = f"Observation/{r['id']}/{number}"
        value = quantity.get("value", answer), quantity.get("code")
        yield key, who, r["effectiveDateTime"], *code_of(part["code"]), *value, setting


def medication(r):
    drug = r["medicationCodeableConcept"]
    key = f"MedicationRequest/{r['id']}"
    yield key, patient_of(r["subject"]), r["authoredOn"], *code_of(drug), drug["text"]


def note(r):
    text = base64.b64decode(r["content"][0]["attachment"]["data"]).decode()
    title = r["type"]["coding"][0]["display"]
    yield f"DocumentReference/{r['id']}", patient_of(r["subject"]), r["date"], title, text


def claim(r):
    listed = r.get("diagnosis", [])
    codes = {one["sequence"]: diagnoses[one["diagnosisReference"]["reference"]] for one in listed}
    setting = settings[r["item"][0]["encounter"][0]["reference"]].replace("emergency", "outpatient")
    key, who = f"ExplanationOfBenefit/{r['id']}", patient_of(r["patient"])
    for item in r["item"]:
        paid = r["payment"]["amount"]["value"] if item["sequence"] == 1 else None
        own = [codes[number] for number in item.get("diagnosisSequence", [])]
        found = ("snomed", "{" + ",".join(own) + "}") if own else (None, None)
        period = item["servicedPeriod"]
        yield key, item["sequence"], who, setting, period["start"], period["end"], paid, *found


TABLES = {
    "Patient": (patient, "patients", "patient_id birth_date sex death_date race"),
    "Encounter": (encounter, None, ""),
    "Condition": (
        condition,
        "conditions",
        "condition_id patient_id condition_date code_system code status setting",
    ),
    "Observation": (
        observation,
        "observations",
        "observation_id patient_id observation_date code_system code value unit setting",
    ),
    "MedicationRequest": (
        medication,
        "medications",
        "medication_id patient_id start_date code_system code name",
    ),
    "DocumentReference": (note, "notes", "note_id patient_id note_date note_type text"),
    "ExplanationOfBenefit": (
        claim,
        "claims",
        "claim_id line_number patient_id setting start_date end_date paid_amount "
        "diagnosis_system diagnosis_codes",
    ),
}


def copy(connection, table, frame):
    statement = f"COPY {table} ({', '.join(frame.columns)}) FROM STDIN (FORMAT csv)"
    with connection.cursor().copy(statement) as stream:
        stream.write(frame.to_csv(index=False, header=False))


def append(connection, table, frame):
    for name in frame.filter(regex="_date$"):
        frame[name] = frame[name].str[:10]
    copy(connection, f"ehr.{table}", frame)


def upsert(connection, table, frame):
    for name in frame.filter(regex="_date$"):
        frame[name] = pd.to_datetime(frame[name].str[:10], format="ISO8601")
    key = list(frame.columns[: 2 if table == "claims" else 1])
    connection.execute(f"CREATE TEMP TABLE staged (LIKE ehr.{table} INCLUDING DEFAULTS)")
    copy(connection, "staged", frame.drop_duplicates(key, keep="last"))
    updates = ", ".join(f"{name} = excluded.{name}" for name in frame.columns)
    connection.execute(
        f"INSERT INTO ehr.{table} SELECT * FROM staged "
        f"ON CONFLICT ({', '.join(key)}) DO UPDATE SET {updates}; DROP TABLE staged"
    )


def stands(resource):
    verified = resource.get("verificationStatus", {}).get("coding", [{}])[0].get("code")
    return "entered-in-error" not in (resource.get("status"), verified)


def main(url, folder, way):
    store = {"sound": upsert, "bare": append}[way]
    with psycopg.connect(url) as connection:
        for kind, (rows_of, table, columns) in TABLES.items():
            with (Path(folder) / f"{kind}.ndjson").open(encoding="utf-8") as lines:
                while part := list(islice(lines, RESOURCES_AT_ONCE)):
                    resources = map(json.loads, part)
                    kept = filter(stands, resources) if way == "sound" else resources
                    if rows := [row for resource in kept for row in rows_of(resource)]:
                        frame = pd.DataFrame(rows, columns=columns.split(), dtype=object)
                        store(connection, table, frame)
            if table:
                connection.execute(f"ANALYZE ehr.{table}")


if __name__ == "__main__":
    main(*sys.argv[1:])
