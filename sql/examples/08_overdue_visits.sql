-- Who is at high risk of stroke and has not been seen for a year?
SELECT patient_id, clinic, clinician, evidence_date AS last_visit
FROM reporting.care_gaps
WHERE gap = 'high risk, no recent visit'
ORDER BY last_visit NULLS FIRST;
