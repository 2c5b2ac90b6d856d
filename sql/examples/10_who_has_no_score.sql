-- How many patients have no stroke score, and why?
SELECT reason, patients, remark
FROM reporting.coverage_summary
WHERE outcome = 'stroke'
ORDER BY patients DESC NULLS LAST;
