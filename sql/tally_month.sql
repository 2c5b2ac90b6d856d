-- This month's count of each category becomes what some outcomes' current scores show.
WITH counted AS (
    SELECT outcome, category, category_label, count(*) AS patients, avg(probability) AS mean
    FROM nightrounds.current_scores
    WHERE outcome = ANY(:outcomes) AND category IS NOT NULL
        -- Through an array, so that Postgres hashes the few who have died, and not every score.
        AND patient_id NOT IN (
            SELECT unnest(ARRAY(SELECT patient_id FROM nightrounds.people WHERE deceased))
        )
    GROUP BY 1, 2, 3
), emptied AS (
    DELETE FROM nightrounds.months
    WHERE month = :month AND outcome = ANY(:outcomes)
        AND (outcome, category) NOT IN (SELECT outcome, category FROM counted)
)
INSERT INTO nightrounds.months (month, outcome, category, category_label, patients, mean_probability)
SELECT :month, * FROM counted
ON CONFLICT (month, outcome, category) DO UPDATE
SET (patients, mean_probability) = (excluded.patients, excluded.mean_probability)
