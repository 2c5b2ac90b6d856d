-- How did the stroke risk of the patient at highest risk get there?
SELECT patient_id, valid_from, valid_to, probability, category_label, cause
FROM reporting.risk_history
WHERE outcome = 'stroke' AND patient_id = (
    SELECT patient_id FROM reporting.current_risk
    WHERE outcome = 'stroke' ORDER BY expired, probability DESC, patient_id LIMIT 1
)
ORDER BY valid_from;
