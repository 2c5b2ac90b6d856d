-- A drug that was mapped to no concept may still be known by its name.
WITH settings AS MATERIALIZED ({care_settings}
)
SELECT
    d.drug_exposure_id AS medication_id,
    d.person_id AS patient_id,
    d.drug_exposure_start_date AS start_date,
    d.drug_exposure_end_date AS end_date,
    lower(c.vocabulary_id) AS code_system,
    c.concept_code AS code,
    coalesce(c.concept_name, d.drug_source_value) AS name,
    nullif(settings.setting, 'pharmacy') AS setting
FROM {drug_exposure} d
LEFT JOIN {concept} c
    ON c.concept_id = coalesce(nullif(d.drug_concept_id, 0), nullif(d.drug_source_concept_id, 0))
LEFT JOIN {visit_occurrence} v ON v.visit_occurrence_id = d.visit_occurrence_id
LEFT JOIN settings ON settings.concept_id = v.visit_concept_id
