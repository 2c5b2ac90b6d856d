-- Subjects that are new, edited, gone, or last scored by another version or too early a run.
-- A fingerprint is the sum of its records' hashes, since XOR would cancel twins.
SELECT
    subject_id,
    coalesce(source.patient_id, stored.patient_id, subject_id),
    CASE WHEN source.present THEN source.records ELSE 0 END,
    coalesce(source.characters, 0),
    CASE WHEN source.present THEN 0 ELSE coalesce(source.own_records, 0) END,
    coalesce(source.present, false)::integer,
    (stored.subject_id IS NOT NULL)::integer
FROM (
    SELECT
        subject_id,
        min(patient_id) AS patient_id,
        bool_or(is_subject) AND subject_id IS NOT NULL AS present,
        sum(fingerprint)::bigint AS fingerprint,
        sum(records)::bigint AS records,
        sum(characters)::bigint AS characters,
        sum(own_records)::bigint AS own_records
    FROM ({records}) AS records
    GROUP BY subject_id
) AS source
FULL JOIN (SELECT * FROM nightrounds.fingerprints WHERE model = {model}) AS stored
    USING (subject_id)
WHERE (
    source.present
    AND stored.fingerprint = source.fingerprint
    AND stored.model_version = {version}
    AND stored.run_id >= {since_run}
) IS NOT TRUE
