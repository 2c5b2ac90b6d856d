-- Diagnoses from the chart, and history from `observation`. Billed ones are in `claims` alone,
-- since a lone code on a bill may only be what was ruled out.
WITH listed (code) AS ({wider_snomed}
), nearest AS MATERIALIZED ({nearest_diseases}
), settings AS MATERIALIZED ({care_settings}
)
SELECT
    'condition ' || o.condition_occurrence_id AS condition_id,
    o.person_id AS patient_id,
    o.condition_start_date AS condition_date,
    o.code_system,
    o.code,
    o.status,
    CASE WHEN o.origin = 'charted' AND v.visit_occurrence_id IS NOT NULL
        THEN coalesce(nullif(settings.setting, 'pharmacy'), 'other') END AS setting,
    NULL::bigint AS observation_concept_id
FROM ({coded_conditions}) o
LEFT JOIN {visit_occurrence} v ON v.visit_occurrence_id = o.visit_occurrence_id
LEFT JOIN settings ON settings.concept_id = v.visit_concept_id
WHERE o.origin <> 'billed'

UNION ALL
SELECT
    'observation ' || o.observation_id,
    o.person_id,
    o.observation_date,
    CASE WHEN nearest.concept_id IS NOT NULL THEN 'snomed'
        WHEN billed.vocabulary_id = 'ICD9CM' THEN 'icd9cm'
        ELSE 'icd10cm' END,
    coalesce(nearest.concept_code, billed.concept_code),
    CASE WHEN o.observation_concept_id = 4219847 THEN 'suspected'
        WHEN nearest.concept_id IS NOT NULL OR o.names_its_disease THEN 'history'
        ELSE 'active' END,
    NULL,
    o.observation_concept_id
FROM (
    -- History of event, history of a finding, and disease suspected: the value is the disease.
    SELECT *, observation_concept_id IN (1340204, 4214956, 4219847) AS names_its_disease
    FROM {observation} o
) o
LEFT JOIN nearest ON nearest.concept_id =
    CASE WHEN o.names_its_disease THEN o.value_as_concept_id
        WHEN {is_affirmed} THEN o.observation_concept_id END
    -- These two are the flags of `visits`.
    AND (
        o.names_its_disease OR nearest.levels > 0
        OR nearest.concept_code NOT IN ('161501007', '161445009')
    )
-- The vocabulary files ICD's codes of history and status here, such as Z86.73 and Z51.5. Under any
-- other concept, a disease's own code may be a relative's disease.
LEFT JOIN {concept} billed ON billed.concept_id = o.observation_source_concept_id
    AND billed.vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10', 'ICD10CN')
    AND (
        o.names_its_disease
        OR left(billed.concept_code, 1) = CASE billed.vocabulary_id WHEN 'ICD9CM' THEN 'V' ELSE 'Z' END
    )
WHERE nearest.concept_id IS NOT NULL OR billed.concept_id IS NOT NULL
