-- The two highest scores for each outcome.
SELECT patient_id, outcome, round(probability::numeric, 3) AS probability,
    category_label AS category, index_date
FROM (
    SELECT *, row_number() OVER (PARTITION BY outcome ORDER BY probability DESC, patient_id) AS place
    FROM reporting.current_risk
    WHERE NOT expired
) AS ranked
WHERE place <= 2
ORDER BY outcome, place
