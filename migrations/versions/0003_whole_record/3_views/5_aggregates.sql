-- These views count the same patients in many ways, so every count goes through rounded().

CREATE VIEW reporting.population_summary AS
WITH cells AS (
    SELECT
        s.outcome, s.category, s.category_label, p.sex, p.race, p.clinic,
        (ARRAY['0-44', '45-54', '55-64', '65-74', '75-84', '85+'])[
            1 + width_bucket(p.age, ARRAY[45, 55, 65, 75, 85])
        ] AS band,
        count(*) AS patients
    FROM nightrounds.current_scores s
    JOIN nightrounds.people p USING (patient_id)
    WHERE s.category IS NOT NULL AND NOT p.deceased
    GROUP BY 1, 2, 3, 4, 5, 6, 7
), categories AS (
    SELECT outcome, category, max(category_label) AS category_label FROM cells GROUP BY 1, 2
), counted AS (
    -- Each group gets a row for every category, so that none looks the same as a few.
    SELECT
        outcome, dimension, coalesce(group_name, 'unknown') AS group_name,
        categories.category, categories.category_label,
        nightrounds.rounded(sum(patients) FILTER (WHERE cells.category = categories.category)::bigint)
            AS patients
    FROM cells
    JOIN categories USING (outcome),
        LATERAL (VALUES
            ('all', 'all'), ('sex', sex), ('age', band), ('race', race), ('clinic', clinic)
        ) AS groups (dimension, group_name)
    GROUP BY 1, 2, 3, 4, 5
)
SELECT *, CASE WHEN patients IS NULL THEN 'too few' END AS remark FROM counted;

COMMENT ON VIEW reporting.population_summary IS
    'One row per outcome, group and category: the patients with a score that has not expired.';

CREATE VIEW reporting.coverage_summary AS
SELECT outcome, reason, patients, CASE WHEN patients IS NULL THEN 'too few' END AS remark
FROM (
    SELECT
        outcome,
        reason,
        nightrounds.rounded(count(*)) AS patients
    FROM (
        SELECT outcome, CASE WHEN expired THEN 'scored, now expired' ELSE 'scored' END AS reason
        FROM reporting.current_risk
        UNION ALL
        SELECT outcome, split_part(reason, ' (', 1) FROM reporting.not_scored
    ) AS everyone
    GROUP BY outcome, reason
) AS counted;

COMMENT ON VIEW reporting.coverage_summary IS
    'One row per outcome and reason for having no score, beside a row for those who have one.';

CREATE VIEW reporting.risk_monthly AS
SELECT
    month,
    outcome,
    category,
    category_label,
    shown AS patients,
    CASE WHEN shown IS NOT NULL THEN round(mean_probability::numeric, 3)::float8 END
        AS mean_probability,
    CASE WHEN shown IS NULL THEN 'too few' END AS remark
FROM nightrounds.months, nightrounds.rounded(patients) AS shown;

COMMENT ON VIEW reporting.risk_monthly IS
    'One row per month, outcome and category, as the month''s last successful run left it.';
