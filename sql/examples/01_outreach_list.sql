-- Whom should each clinician call first? The ten most urgent things on their list.
SELECT clinician, place, patient_id, why
FROM (
    SELECT *, row_number() OVER (PARTITION BY clinician ORDER BY priority, probability DESC) AS place
    FROM reporting.outreach
) AS ranked
WHERE place <= 10
ORDER BY clinician, place;
