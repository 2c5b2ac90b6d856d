-- condition_occurrence, with each code as it was billed if that was ICD, and otherwise as the
-- standard concept or its `nearest` disease of ours.
SELECT
    o.condition_occurrence_id, o.person_id, o.visit_occurrence_id, o.condition_start_date,
    o.condition_concept_id,
    CASE WHEN billed.vocabulary_id = 'ICD9CM' THEN 'icd9cm'
        WHEN billed.concept_id IS NOT NULL THEN 'icd10cm'
        ELSE lower(c.vocabulary_id) END AS code_system,
    coalesce(billed.concept_code, nearest.concept_code, c.concept_code) AS code,
    CASE
        -- A preliminary diagnosis, now and in older vocabularies, or one yet to be tested for.
        WHEN o.condition_status_concept_id IN (32899, 4033240, 32892) THEN 'suspected'
        WHEN o.condition_status_concept_id = 32906 THEN 'resolved'
        ELSE 'active'
    END AS status,
    CASE
        -- The problem list, now and in older vocabularies, or the patient's own report.
        WHEN o.condition_type_concept_id IN (32840, 38000245, 32865) THEN 'listed'
        -- Each kind of claim, and an EHR's billing record. The ranges are the older positions.
        WHEN o.condition_type_concept_id IN (
                32810, 32812, 32821, 32844, 32845, 32846, 32853, 32854, 32855,
                32859, 32860, 32861, 32871, 32872, 32873
            )
            OR o.condition_type_concept_id BETWEEN 38000183 AND 38000244
            OR o.condition_type_concept_id BETWEEN 45756835 AND 45756855 THEN 'billed'
        ELSE 'charted'
    END AS origin
FROM {condition_occurrence} o
LEFT JOIN {concept} billed ON billed.concept_id = o.condition_source_concept_id
    AND billed.vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10', 'ICD10CN')
LEFT JOIN {concept} c
    ON c.concept_id = coalesce(nullif(o.condition_concept_id, 0), nullif(o.condition_source_concept_id, 0))
LEFT JOIN nearest ON nearest.concept_id = c.concept_id
