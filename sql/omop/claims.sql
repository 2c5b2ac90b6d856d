-- One line for each visit, condition, drug and cost. Those of one visit make one claim.
WITH listed (code) AS ({snomed}
), nearest AS MATERIALIZED ({nearest_diseases}
), settings AS MATERIALIZED ({care_settings}
), events AS NOT MATERIALIZED (
    SELECT
        person_id, visit_occurrence_id, NULL AS own_id, visit_start_date AS day,
        NULL::numeric AS paid_amount, NULL AS diagnosis_system, NULL AS diagnosis_codes,
        NULL AS drug_system, NULL AS drug_codes
    FROM {visit_occurrence} v

    UNION ALL
    SELECT
        person_id, visit_occurrence_id, 'condition ' || condition_occurrence_id,
        condition_start_date, NULL, code_system, CASE WHEN status <> 'suspected' THEN code END,
        NULL, NULL
    FROM (
        SELECT
            o.person_id, o.visit_occurrence_id, o.condition_occurrence_id, o.condition_start_date,
            o.code_system, o.code, o.status
        FROM ({coded_conditions}) o
        JOIN {visit_occurrence} v ON v.visit_occurrence_id = o.visit_occurrence_id

        UNION ALL
        -- A diagnosis with no visit belongs to the stay that it is dated in. An entry on the
        -- problem list does not: an old stroke is often listed on admission.
        (
            SELECT DISTINCT ON (o.person_id, o.condition_occurrence_id)
                o.person_id, stay.visit_occurrence_id, o.condition_occurrence_id,
                o.condition_start_date, o.code_system, o.code, o.status
            FROM ({coded_conditions}) o
            LEFT JOIN {visit_occurrence} stay ON stay.person_id = o.person_id
                AND o.origin <> 'listed'
                AND o.condition_start_date BETWEEN stay.visit_start_date
                    AND coalesce(stay.visit_end_date, stay.visit_start_date)
                AND stay.visit_concept_id IN (
                    SELECT concept_id FROM settings WHERE setting = 'inpatient'
                )
            WHERE NOT EXISTS (
                SELECT FROM {visit_occurrence} v WHERE v.visit_occurrence_id = o.visit_occurrence_id
            )
            ORDER BY
                o.person_id, o.condition_occurrence_id,
                stay.visit_start_date DESC, stay.visit_occurrence_id
        )
    ) diagnoses

    UNION ALL
    SELECT
        d.person_id, d.visit_occurrence_id, 'drug ' || d.drug_exposure_id,
        d.drug_exposure_start_date, NULL, NULL, NULL, lower(c.vocabulary_id), c.concept_code
    FROM {drug_exposure} d
    LEFT JOIN {concept} c
        ON c.concept_id = coalesce(nullif(d.drug_concept_id, 0), nullif(d.drug_source_concept_id, 0))

    UNION ALL
    SELECT
        e.person_id, e.visit_occurrence_id, e.domain || ' ' || e.id, e.day,
        coalesce(k.total_paid, k.paid_by_payer, k.total_cost)::numeric, NULL, NULL, NULL, NULL
    FROM {cost} k
    JOIN ({costed_events}) e ON e.id = k.cost_event_id AND e.domain = lower(k.cost_domain_id)
)
SELECT
    coalesce('visit ' || v.visit_occurrence_id, e.own_id) AS claim_id,
    e.person_id AS patient_id,
    CASE
        WHEN settings.setting = 'emergency' THEN 'outpatient'
        WHEN v.visit_occurrence_id IS NULL AND e.own_id LIKE 'drug %' THEN 'pharmacy'
        ELSE coalesce(settings.setting, 'other')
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
LEFT JOIN settings ON settings.concept_id = v.visit_concept_id
