SELECT '' AS condition_id, '' AS patient_id, current_date AS condition_date, '' AS code
WHERE false
