"""A hospital's own tables, made from ours, and the settings that name them."""

from scoring.contract.sources import VISITS

WAREHOUSE = f"""
CREATE SCHEMA "Ware House";
CREATE TABLE "Ware House"."Person" AS
SELECT patient_id AS "MRN", birth_date::timestamp AS "Date Of Birth", upper(left(sex, 1)) AS gender,
    death_date, clinic AS "CLINIC", clinician
FROM ehr.patients;
UPDATE "Ware House"."Person" SET gender = 'Other' WHERE gender = 'O';
CREATE TABLE vitals AS
SELECT row_number() OVER () AS id, patient_id AS mrn, visit_date + time '23:30' AS seen,
    {", ".join(VISITS.names[3:])}
FROM ehr.visits;
ALTER TABLE vitals ALTER bmi TYPE numeric;
CREATE TABLE documents AS TABLE ehr.notes;
CREATE VIEW signed AS SELECT note_id, patient_id, note_date, text AS body FROM documents;
CREATE TABLE billing AS TABLE ehr.claims;
ALTER TABLE billing ALTER diagnosis_codes TYPE text USING array_to_string(diagnosis_codes, ',');
TRUNCATE ehr.patients, ehr.visits, ehr.notes, ehr.claims;
"""
SOURCES = {
    "patients": {
        "table": "Ware House.Person",
        "columns": {"patient_id": "mrn", "birth_date": "Date Of Birth", "sex": "gender"},
    },
    "visits": {
        "table": "vitals",
        "columns": {"visit_id": "id", "patient_id": "mrn", "visit_date": "seen"},
    },
    "notes": {"table": "public.signed", "columns": {"text": "body"}},
    "claims": {"query": "SELECT * FROM billing WHERE claim_id NOT LIKE 'test%' -- {real}\n;"},
}
PERSON = '"Ware House"."Person"'
