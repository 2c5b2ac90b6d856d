-- Coverage can end because the records do, and not because the patient left. Taken at its word, it
-- would then empty reporting.outreach. This shows in a third of all patients, and 100 at least:
--
--   ending on one day      a payer's file says who was enrolled up to its last month.
--   ending with a contact  the periods were made from the records, as OMOP's often are.
WITH endings AS MATERIALIZED (
    SELECT covered_until, covered_until - last_contact AS days_later
    FROM nightrounds.attendance
    WHERE covered_until < current_date
), many AS (
    SELECT greatest(100, count(*) / 3) AS patients FROM nightrounds.attendance
)
INSERT INTO nightrounds.coverage_cutoff (day)
SELECT min(day)
FROM (
    SELECT covered_until FROM endings
    GROUP BY covered_until HAVING count(*) >= (SELECT patients FROM many)
    UNION ALL
    SELECT date '0001-01-01' FROM endings WHERE days_later IS NOT NULL
    GROUP BY days_later HAVING count(*) >= (SELECT patients FROM many)
) AS cutoffs (day)
HAVING count(*) > 0
