-- Why patients have no score.
SELECT outcome, split_part(reason, ' (', 1) AS reason, count(*) AS patients
FROM reporting.not_scored
GROUP BY 1, 2
ORDER BY 1, 3 DESC
