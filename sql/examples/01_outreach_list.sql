-- Whom should each clinician call first? Their ten highest stroke risks, with the main reason.
SELECT clinician, patient_id, age, probability, reason, value
FROM (
    SELECT p.clinician, r.patient_id, p.age, r.probability,
        row_number() OVER (PARTITION BY p.clinician ORDER BY r.probability DESC, r.patient_id) AS place
    FROM reporting.current_risk r
    JOIN reporting.patient_risk p USING (patient_id)
    WHERE r.outcome = 'stroke' AND r.category >= 4
) AS ranked,
    LATERAL (
        SELECT reason, value FROM reporting.score_reasons s
        WHERE s.patient_id = ranked.patient_id AND outcome = 'stroke'
        ORDER BY contribution DESC LIMIT 1
    ) AS main
WHERE place <= 10
ORDER BY clinician, place;
