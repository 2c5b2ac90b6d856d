-- The events that a row of `cost` may belong to, each under the name of its domain.
SELECT 'visit' AS domain, visit_occurrence_id AS id, person_id, visit_occurrence_id,
    visit_start_date AS day
FROM {visit_occurrence} v
UNION ALL
SELECT 'drug', drug_exposure_id, person_id, visit_occurrence_id, drug_exposure_start_date
FROM {drug_exposure} d
UNION ALL
SELECT 'procedure', procedure_occurrence_id, person_id, visit_occurrence_id, procedure_date
FROM {procedure_occurrence} p
UNION ALL
SELECT 'device', device_exposure_id, person_id, visit_occurrence_id, device_exposure_start_date
FROM {device_exposure} d
UNION ALL
SELECT 'condition', condition_occurrence_id, person_id, visit_occurrence_id, condition_start_date
FROM {condition_occurrence} o
UNION ALL
SELECT 'measurement', measurement_id, person_id, visit_occurrence_id, measurement_date
FROM {measurement} m
UNION ALL
SELECT 'observation', observation_id, person_id, visit_occurrence_id, observation_date
FROM {observation} o
