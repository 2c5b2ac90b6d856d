-- A stale resource with no body drew only on its Encounter's setting, so its rows are mended here.
WITH relinked AS (
    UPDATE nightrounds.fhir_resources r SET links = encounter.reference, lacks = NULL
    FROM pg_temp.fhir_stale stale
    JOIN nightrounds.fhir_resources encounter ON encounter.reference = stale.found
    WHERE r.reference = stale.reference AND r.body IS NULL
    RETURNING r.reference::text COLLATE "default", r.parts, encounter.setting
), numbered AS (
    -- As in `row_id`.
    SELECT reference || CASE WHEN number > 1 THEN '/' || number ELSE '' END AS id, setting
    FROM relinked, generate_series(1, parts) AS number
), conditions AS (
    UPDATE ehr.conditions c SET setting = n.setting
    FROM numbered n WHERE c.condition_id = n.id AND c.setting IS DISTINCT FROM n.setting
    RETURNING 1
), medications AS (
    UPDATE ehr.medications m SET setting = n.setting
    FROM numbered n WHERE m.medication_id = n.id AND m.setting IS DISTINCT FROM n.setting
    RETURNING 1
), observations AS (
    UPDATE ehr.observations o SET setting = n.setting
    FROM numbered n WHERE o.observation_id = n.id AND o.setting IS DISTINCT FROM n.setting
    RETURNING 1
), claims AS (
    UPDATE ehr.claims c SET setting = replace(r.setting, 'emergency', 'outpatient')
    FROM relinked r
    WHERE c.claim_id = r.reference AND c.setting <> replace(r.setting, 'emergency', 'outpatient')
    RETURNING 1
)
SELECT
    (SELECT count(*) FROM conditions) AS conditions,
    (SELECT count(*) FROM medications) AS medications,
    (SELECT count(*) FROM observations) AS observations,
    (SELECT count(*) FROM claims) AS claims
