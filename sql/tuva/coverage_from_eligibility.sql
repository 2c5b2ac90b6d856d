-- Of two plans that start on one day, the longer counts. One with no end lasts.
SELECT
    patient_id,
    enrollment_start_date AS start_date,
    CASE WHEN every(enrollment_end_date IS NOT NULL) THEN max(enrollment_end_date) END AS end_date
FROM {rows} e
GROUP BY patient_id, enrollment_start_date
