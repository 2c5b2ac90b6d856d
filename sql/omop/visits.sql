-- OMOP has no table of exams, and its results are in `observations`. What is left of an exam is
-- that a history of hypertension or of diabetes was taken.
SELECT
    o.observation_id AS visit_id,
    o.person_id AS patient_id,
    o.observation_date AS visit_date,
    CASE c.concept_code WHEN '161501007' THEN true END AS hypertension,
    CASE c.concept_code WHEN '161445009' THEN true END AS diabetes,
    o.observation_concept_id
FROM {observation} o
JOIN {concept} c ON c.concept_id = o.observation_concept_id
WHERE c.vocabulary_id = 'SNOMED' AND c.concept_code IN ('161501007', '161445009') AND {is_affirmed}
