-- Who is at high risk of both hypertension and diabetes?
SELECT patient_id, age, clinician, hypertension_probability, diabetes_probability
FROM reporting.patient_risk
WHERE hypertension_category >= 4 AND diabetes_category >= 4
ORDER BY diabetes_probability DESC;
