"""The public FHIR samples through `import`, beside separate queries on their raw resources.

    python benchmarks/fhir.py DATA_FOLDER

The raw resources go into a jsonb table, and Postgres's own JSON paths pick the values from them.
Then `bundles` is trained on and scored, and every patient must have a score or a reason.
"""

import gzip
import json
import sys

import polars as pl
import psycopg
from harness import data_folder, new_site, show

RAW = """
CREATE FUNCTION pick(jsonb, jsonpath) RETURNS text
    RETURN jsonb_path_query_first($1, $2) #>> '{}';
CREATE FUNCTION target(jsonb) RETURNS text RETURN regexp_replace($1 ->> 'reference', '.*[/:]', '');
CREATE FUNCTION day(text) RETURNS date RETURN left($1, 10)::date;
CREATE TABLE encounter AS
SELECT id, day(r #>> '{period,start}'), CASE r #>> '{class,code}'
    WHEN 'AMB' THEN 'outpatient' WHEN 'VR' THEN 'outpatient' WHEN 'EMER' THEN 'emergency'
    WHEN 'HH' THEN 'other' ELSE 'inpatient' END AS setting
FROM raw WHERE type = 'Encounter';
CREATE INDEX ON raw (id);
ANALYZE
"""
# What is compared: the query on our tables, and that on the raw resources.
QUERIES = {
    "patients": (
        "SELECT patient_id, birth_date, sex, death_date FROM ehr.patients",
        """SELECT id, day(r ->> 'birthDate'), r ->> 'gender', day(r ->> 'deceasedDateTime')
        FROM raw WHERE type = 'Patient'""",
    ),
    "conditions": (
        "SELECT patient_id, condition_date, code, status, setting FROM ehr.conditions",
        """SELECT target(r -> 'subject'), coalesce(day(r ->> 'onsetDateTime'), e.day),
            pick(r, '$.code.coding.code'),
            coalesce(pick(r, '$.clinicalStatus.coding.code'), 'active'), e.setting
        FROM raw LEFT JOIN encounter e ON e.id = target(r -> 'encounter')
        WHERE type = 'Condition'""",
    ),
    "quantities": (
        """SELECT patient_id, observation_date, code, value::numeric, unit, setting
        FROM ehr.observations WHERE unit IS NOT NULL""",
        """SELECT target(r -> 'subject'), day(r ->> 'effectiveDateTime'),
            pick(part, '$.code.coding.code'), pick(part, '$.valueQuantity.value')::numeric,
            pick(part, '$.valueQuantity.code'), e.setting
        FROM raw LEFT JOIN encounter e ON e.id = target(r -> 'encounter'),
            jsonb_path_query(r, 'strict $.** ? (exists(@.valueQuantity.code))') AS part
        WHERE type = 'Observation'""",
    ),
    "smoking answers": (
        "SELECT patient_id, observation_date, value FROM ehr.observations WHERE code = '72166-2'",
        """SELECT target(r -> 'subject'), day(r ->> 'effectiveDateTime'),
            pick(r, '$.valueCodeableConcept.coding.code')
        FROM raw WHERE type = 'Observation' AND pick(r, '$.code.coding.code') = '72166-2'""",
    ),
    "medications": (
        """SELECT patient_id, start_date, CASE WHEN code_system IN ('rxnorm', 'ndc') THEN code END
        FROM ehr.medications""",
        """SELECT target(o.r -> 'subject'),
            day(coalesce(o.r ->> 'authoredOn', o.r ->> 'dateAsserted')),
            pick(coalesce(o.r -> 'medicationCodeableConcept', m.r -> 'code'),
                '$.coding ? (@.system like_regex "(rxnorm|ndc)$").code')
        FROM raw o LEFT JOIN raw m ON m.id = target(o.r -> 'medicationReference')
        WHERE o.type IN ('MedicationRequest', 'MedicationStatement')
            AND o.r ->> 'status' NOT IN ('cancelled', 'entered-in-error', 'draft')""",
    ),
    "notes": (
        "SELECT patient_id, note_date, text FROM ehr.notes",
        """SELECT target(r -> 'subject'), day(r ->> 'date'),
            convert_from(decode(pick(r, '$.content.attachment.data'), 'base64'), 'UTF8')
        FROM raw WHERE type = 'DocumentReference'""",
    ),
    "claims' days and payments": (
        """SELECT patient_id, min(start_date), round(sum(paid_amount), 2)
        FROM ehr.claims GROUP BY claim_id, patient_id""",
        """SELECT target(r -> 'patient'),
            day(coalesce(pick(r, '$.item.servicedPeriod.start'), pick(r, '$.item.servicedDate'))),
            round(pick(r, '$.payment.amount.value')::numeric, 2)
        FROM raw WHERE type = 'ExplanationOfBenefit'""",
    ),
    "claims' diagnoses": (
        "SELECT DISTINCT substr(claim_id, 22), unnest(diagnosis_codes) FROM ehr.claims",
        """SELECT DISTINCT e.id,
            pick(coalesce(d -> 'diagnosisCodeableConcept', c.r -> 'code'), '$.coding.code')
        FROM raw e CROSS JOIN jsonb_array_elements(e.r -> 'diagnosis') AS d
        LEFT JOIN raw c ON c.id = target(d -> 'diagnosisReference')
        WHERE e.type = 'ExplanationOfBenefit'""",
    ),
}
ACCOUNTS = """
SELECT outcome, 'scored' AS result, count(*) AS patients FROM reporting.current_risk GROUP BY 1
UNION ALL
SELECT outcome, regexp_replace(reason, '[:(].*', ''), count(*) FROM reporting.not_scored
GROUP BY 1, 2 ORDER BY 1, 3 DESC
"""


def resources_in(folder):
    for path in folder.glob("*json.gz"):
        text = gzip.decompress(path.read_bytes()).decode()
        is_one_text = text.startswith("{\n")
        for one in map(json.loads, [text] if is_one_text else text.splitlines()):
            yield from (entry["resource"] for entry in one.get("entry", [{"resource": one}]))


def load_raw(site, folder):
    with psycopg.connect(site.url) as connection:
        connection.execute("CREATE TABLE raw (type text, id text, r jsonb)")
        with connection.cursor().copy("COPY raw FROM STDIN") as copy:
            for one in resources_in(folder):
                copy.write_row((one.get("resourceType"), one.get("id"), json.dumps(one)))
        connection.execute(RAW)


def compared(site, ours, raw):
    counts = f"""
    WITH ours AS ({ours}), raw AS ({raw})
    SELECT (SELECT count(*) FROM ours) AS ours, (SELECT count(*) FROM raw) AS raw,
        (SELECT count(*) FROM ((TABLE ours EXCEPT ALL TABLE raw)
            UNION ALL (TABLE raw EXCEPT ALL TABLE ours)) AS either) AS differing
    """
    return site.query(counts).row(0, named=True)


def require_all_accounted_for(site):
    site("train", "--activate")
    site("run")
    accounts = site.query(ACCOUNTS)
    show("Scores and reasons", accounts.to_dicts())
    patients = site.query("SELECT count(*) FROM ehr.patients").item()
    totals = accounts.group_by("outcome").agg(pl.col("patients").sum())["patients"]
    if totals.is_empty() or (totals != patients).any():
        sys.exit("A patient has neither a score nor a reason.")


def main(data):
    differing = 0
    for folder in sorted((data / "fhir").iterdir()):
        with new_site() as site:
            print(f"\n## {folder.name}\n\n{site('import', folder).notices}")
            load_raw(site, folder)
            rows = [{"what": what} | compared(site, *pair) for what, pair in QUERIES.items()]
            show("Rows", [row for row in rows if row["ours"] or row["raw"]])
            differing += sum(row["differing"] for row in rows)
            if folder.name == "bundles":
                require_all_accounted_for(site)
    if differing:
        sys.exit("Some values differ.")


if __name__ == "__main__":
    main(data_folder(__doc__))
