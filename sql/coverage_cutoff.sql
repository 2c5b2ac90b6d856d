-- Coverage can end because the records do, and not because the patient left. Taken at its word, it
-- would then empty reporting.outreach. This shows in a third of all patients. At a small site, where
-- a few could do so by chance, it takes 100 patients or three quarters of them, and ten at least:
--
--   ending on one day      a payer's file says who was enrolled up to its last month.
--   ending with a contact  the periods were made from the records, as OMOP's often are.
WITH endings AS MATERIALIZED (
    SELECT covered_until, covered_until - last_contact AS days_later
    FROM nightrounds.attendance
    WHERE covered_until < current_date
), many AS (
    SELECT greatest(count(*) / 3, least(100, count(*) * 3 / 4), 10) AS patients
    FROM nightrounds.attendance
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
