-- How many patients in each clinic are in each category of hypertension risk?
SELECT group_name AS clinic, category_label, patients, remark
FROM reporting.population_summary
WHERE outcome = 'hypertension' AND dimension = 'clinic'
ORDER BY clinic, category;
