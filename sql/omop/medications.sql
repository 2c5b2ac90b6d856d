SELECT '' AS medication_id, '' AS patient_id, current_date AS start_date, '' AS code
WHERE false
