CREATE VIEW reporting.population_summary AS
SELECT
    outcome,
    dimension,
    group_name,
    category,
    category_label,
    patients,
    CASE WHEN patients IS NULL THEN 'too few' END AS remark
FROM (
    SELECT
        outcome, dimension, group_name, category, category_label,
        -- The parts of a hidden total are hidden, or they would add up to it.
        CASE WHEN bool_and(shown IS NOT NULL OR dimension <> 'all') OVER by_category THEN shown END
            AS patients
    FROM (
        SELECT
            outcome, dimension, group_name, category::smallint,
            max(label) OVER (PARTITION BY outcome, category) AS category_label,
            nightrounds.shown(counted, array_agg(counted) OVER (
                PARTITION BY outcome, dimension, CASE WHEN dimension <> 'all' THEN category END
            )) AS shown
        FROM (
            SELECT
                outcome, dimension, coalesce(group_name, 'unknown') AS group_name, grid.category,
                coalesce(sum(patients) FILTER (WHERE cells.category = grid.category), 0)::bigint
                    AS counted,
                max(category_label) FILTER (WHERE cells.category = grid.category) AS label
            FROM (
                SELECT
                    s.outcome, s.category, s.category_label, p.sex, p.race, p.clinic,
                    (ARRAY['0-44', '45-54', '55-64', '65-74', '75-84', '85+'])[
                        1 + width_bucket(p.age, ARRAY[45, 55, 65, 75, 85])
                    ] AS band,
                    count(*) AS patients
                FROM nightrounds.scores s
                JOIN nightrounds.people p USING (patient_id)
                WHERE s.probability IS NOT NULL
                    AND NOT p.deceased
                    AND NOT nightrounds.expired(s.index_date, s.horizon_years)
                GROUP BY 1, 2, 3, 4, 5, 6, 7
            ) AS cells,
                LATERAL (VALUES
                    ('all', 'all'), ('sex', sex), ('age', band), ('race', race), ('clinic', clinic)
                ) AS groups (dimension, group_name),
                generate_series(1, 5) AS grid (category)
            GROUP BY 1, 2, 3, 4
        ) AS counted
    ) AS suppressed
    WINDOW by_category AS (PARTITION BY outcome, category)
) AS cascaded
WHERE category_label IS NOT NULL;

COMMENT ON VIEW reporting.population_summary IS
    'One row per outcome, group and category: the patients with a score that has not expired.';

CREATE VIEW reporting.coverage_summary AS
SELECT outcome, reason, patients, CASE WHEN patients IS NULL THEN 'too few' END AS remark
FROM (
    SELECT
        outcome,
        reason,
        nightrounds.shown(count(*), array_agg(count(*)) OVER (PARTITION BY outcome)) AS patients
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
FROM (
    SELECT *, nightrounds.shown(patients, array_agg(patients) OVER (PARTITION BY month, outcome)) AS shown
    FROM nightrounds.months
) AS counted;

COMMENT ON VIEW reporting.risk_monthly IS
    'One row per month, outcome and category, as the month''s last successful run left it.';
