-- What most often raises the risk of an outcome's flagged patients.
SELECT reason, nightrounds.rounded(count(*)) AS patients
FROM reporting.score_reasons
WHERE outcome = :outcome AND direction = 'raises' AND score_id IN (
    SELECT score_id FROM reporting.current_risk
    WHERE outcome = :outcome AND probability >= :threshold AND NOT expired
)
GROUP BY reason
HAVING count(*) >= nightrounds.smallest_cell()
ORDER BY 2 DESC, reason
LIMIT 8
