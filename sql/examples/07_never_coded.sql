-- Which conditions do notes state, and claims never code?
SELECT condition, count(*) AS patients
FROM reporting.care_gaps
WHERE gap = 'in notes, never coded'
GROUP BY condition
ORDER BY patients DESC;
