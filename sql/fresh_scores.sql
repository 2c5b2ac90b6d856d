-- A version's first score for each patient and index date, if the records were fresh then.
-- The clock is the data's own: the date of the latest record that the runs had found.
SELECT DISTINCT ON (h.patient_id, h.outcome, h.index_date)
    h.patient_id AS subject_id, h.patient_id, h.outcome, h.index_date, h.probability, h.category
FROM (
    SELECT model_version, patient_id, outcome, index_date, probability, stored_category AS category,
        valid_from
    FROM nightrounds.all_scores
    UNION ALL
    SELECT model_version, patient_id, outcome, index_date, probability, category, scored_at
    FROM nightrounds.shadow_history
) h
JOIN (
    SELECT max(data_through) OVER (ORDER BY run_id) AS data_through, started_at,
        lead(started_at, 1, 'infinity') OVER (ORDER BY run_id) AS until
    FROM nightrounds.runs
    WHERE model_version = :version AND data_through IS NOT NULL
) r ON h.valid_from >= r.started_at AND h.valid_from < r.until
WHERE h.model_version = :version AND h.index_date > r.data_through - :days
ORDER BY h.patient_id, h.outcome, h.index_date, h.valid_from
