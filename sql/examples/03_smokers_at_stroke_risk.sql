-- Which current smokers have a high stroke risk?
SELECT patient_id, age, clinic, clinician, stroke_probability
FROM reporting.patient_risk
WHERE smoking_status = 'current' AND stroke_category >= 4
ORDER BY stroke_probability DESC;
