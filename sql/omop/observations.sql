SELECT '' AS observation_id, '' AS patient_id, current_date AS observation_date, '' AS code
WHERE false
