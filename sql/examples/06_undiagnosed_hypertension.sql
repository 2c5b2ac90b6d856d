-- Whose pressure was high at several exams, with no diagnosis anywhere?
SELECT patient_id, clinician, evidence, evidence_date
FROM reporting.care_gaps
WHERE gap = 'in range, no diagnosis' AND condition = 'hypertension'
ORDER BY evidence_date DESC;
