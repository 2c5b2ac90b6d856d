-- One line for each visit, condition, drug and cost. Those of one visit make one claim.
WITH known (code) AS ({snomed}
), nearest AS MATERIALIZED (
    -- For each SNOMED condition, the closest ancestor that defines one of our diseases.
    SELECT DISTINCT ON (a.descendant_concept_id) a.descendant_concept_id, c.concept_code
    FROM known
    JOIN {concept} c ON c.vocabulary_id = 'SNOMED' AND c.concept_code = known.code
    JOIN {concept_ancestor} a ON a.ancestor_concept_id = c.concept_id
    ORDER BY a.descendant_concept_id, a.min_levels_of_separation, c.concept_code
), events AS NOT MATERIALIZED (
    SELECT
        person_id, visit_occurrence_id, NULL AS own_id, visit_start_date AS day,
        NULL::numeric AS paid_amount, NULL AS diagnosis_system, NULL AS diagnosis_codes,
        NULL AS drug_system, NULL AS drug_codes
    FROM {visit_occurrence} v

    UNION ALL
    -- The code as it was billed, if that was ICD. Otherwise the standard concept.
    SELECT
        o.person_id, o.visit_occurrence_id, 'condition ' || o.condition_occurrence_id,
        o.condition_start_date, NULL,
        CASE WHEN billed.vocabulary_id = 'ICD9CM' THEN 'icd9cm'
            WHEN billed.concept_id IS NOT NULL THEN 'icd10cm'
            ELSE lower(c.vocabulary_id) END,
        coalesce(billed.concept_code, nearest.concept_code, c.concept_code), NULL, NULL
    FROM {condition_occurrence} o
    LEFT JOIN {concept} billed ON billed.concept_id = o.condition_source_concept_id
        AND billed.vocabulary_id IN ('ICD9CM', 'ICD10CM', 'ICD10', 'ICD10CN')
    LEFT JOIN {concept} c ON c.concept_id = nullif(o.condition_concept_id, 0)
    LEFT JOIN nearest ON nearest.descendant_concept_id = o.condition_concept_id

    UNION ALL
    SELECT
        d.person_id, d.visit_occurrence_id, 'drug ' || d.drug_exposure_id,
        d.drug_exposure_start_date, NULL, NULL, NULL, lower(c.vocabulary_id), c.concept_code
    FROM {drug_exposure} d
    LEFT JOIN {concept} c
        ON c.concept_id = coalesce(nullif(d.drug_concept_id, 0), nullif(d.drug_source_concept_id, 0))

    UNION ALL
    SELECT
        v.person_id, v.visit_occurrence_id, NULL, v.visit_start_date,
        coalesce(k.total_paid, k.paid_by_payer, k.total_cost)::numeric, NULL, NULL, NULL, NULL
    FROM {cost} k JOIN {visit_occurrence} v ON v.visit_occurrence_id = k.cost_event_id
    WHERE k.cost_domain_id = 'Visit'

    UNION ALL
    SELECT
        d.person_id, d.visit_occurrence_id, 'drug ' || d.drug_exposure_id,
        d.drug_exposure_start_date,
        coalesce(k.total_paid, k.paid_by_payer, k.total_cost)::numeric, NULL, NULL, NULL, NULL
    FROM {cost} k JOIN {drug_exposure} d ON d.drug_exposure_id = k.cost_event_id
    WHERE k.cost_domain_id = 'Drug'
)
SELECT
    coalesce('visit ' || v.visit_occurrence_id, e.own_id) AS claim_id,
    e.person_id AS patient_id,
    CASE
        -- Inpatient, emergency and inpatient, inpatient hospital, intensive care.
        WHEN v.visit_concept_id IN (9201, 262, 8717, 32037) THEN 'inpatient'
        -- Outpatient, emergency, outpatient hospital, office.
        WHEN v.visit_concept_id IN (9202, 9203, 8756, 581477) THEN 'outpatient'
        WHEN v.visit_concept_id = 581458 THEN 'pharmacy'
        WHEN v.visit_occurrence_id IS NULL AND e.own_id LIKE 'drug %' THEN 'pharmacy'
        ELSE 'other'
    END AS setting,
    coalesce(v.visit_start_date, e.day) AS start_date,
    v.visit_end_date AS end_date,
    e.paid_amount,
    e.diagnosis_system,
    e.diagnosis_codes,
    e.drug_system,
    e.drug_codes
FROM events e
LEFT JOIN {visit_occurrence} v ON v.visit_occurrence_id = e.visit_occurrence_id
