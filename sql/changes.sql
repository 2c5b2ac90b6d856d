-- Subjects that are new, edited, gone, or last scored by another version.
SELECT subject_id, coalesce(source.bytes, 0) AS bytes
FROM ({fingerprints}) AS source
FULL JOIN (SELECT * FROM nightrounds.fingerprints WHERE model = {model}) AS stored
    USING (subject_id)
WHERE {full}
    OR stored.fingerprint IS DISTINCT FROM source.fingerprint
    OR stored.model_version <> {version}
