-- Who has moved up into a high category in the last week, and is still there?
SELECT patient_id, outcome, previous_category, category, probability, cause, changed_at
FROM reporting.risk_changes
WHERE valid_to IS NULL
    AND changed_at > now() - interval '7 days'
    AND category >= 4 AND previous_category < 4
ORDER BY probability DESC;
