CREATE VIEW reporting.model_performance AS
SELECT
    e.model_version,
    o.key AS outcome,
    e.basis,
    e.as_of,
    g.dimension,
    g.name AS group_name,
    g.patients,
    g.with_outcome,
    rates.predicted AS predicted_rate,
    (rates.observed ->> 0)::float8 AS observed_rate,
    (g.auroc ->> 0)::float8 AS auroc,
    (g.auroc ->> 1)::float8 AS auroc_low,
    (g.auroc ->> 2)::float8 AS auroc_high,
    (rates.observed_over_expected ->> 0)::float8 AS observed_over_expected,
    (rates.observed_over_expected ->> 1)::float8 AS observed_over_expected_low,
    (rates.observed_over_expected ->> 2)::float8 AS observed_over_expected_high,
    (g.slope ->> 0)::float8 AS slope,
    (g.slope ->> 1)::float8 AS slope_low,
    (g.slope ->> 2)::float8 AS slope_high,
    CASE WHEN g.patients IS NULL THEN 'too few' END AS remark
FROM (
    SELECT model_version, 'test' AS basis, trained_at::date AS as_of, card -> 'validation' AS validation
    FROM nightrounds.model_versions
    UNION ALL
    SELECT model_version, 'out of fold', trained_at::date, card -> 'out_of_fold'
    FROM nightrounds.model_versions
    UNION ALL
    SELECT model_version, basis, as_of, validation FROM nightrounds.evaluations
) AS e,
    jsonb_each(e.validation) AS o,
    jsonb_to_recordset(o.value -> 'groups') AS g (
        dimension text, name text, patients integer, with_outcome integer, predicted float8,
        observed jsonb, auroc jsonb, observed_over_expected jsonb, slope jsonb
    )
    -- Rates would give a hidden count back, and older evaluations stored them beside it.
    LEFT JOIN LATERAL (SELECT g.predicted, g.observed, g.observed_over_expected) AS rates
        ON g.patients IS NOT NULL;

COMMENT ON VIEW reporting.model_performance IS
    'One row per version, outcome, evaluation and group: discrimination and calibration.';

CREATE VIEW reporting.model_drift AS
SELECT
    d.run_id,
    r.model,
    r.model_version,
    r.as_of,
    d.input,
    nightrounds.rounded(d.subjects) AS subjects,
    -- With all their digits, the mean and the index would give the exact counts back.
    CASE
        WHEN too_few THEN NULL
        WHEN is_share THEN round(nightrounds.rounded(having_it)::numeric / nightrounds.rounded(d.subjects), 3)
        ELSE to_char(d.mean, '9.99EEEE')::numeric
    END::float8 AS mean,
    d.training_mean,
    CASE WHEN NOT too_few THEN round(d.psi::numeric, 2)::float8 END AS psi,
    d.shifted,
    CASE WHEN too_few THEN 'too few' END AS remark
FROM nightrounds.drift d
JOIN nightrounds.runs r USING (run_id),
    -- The mean of a yes-or-no input is a count in disguise.
    LATERAL (SELECT d.mean > 0 AND d.mean < 1 AND d.input NOT LIKE '% probability' AS is_share) AS kind,
    LATERAL (SELECT CASE WHEN is_share THEN round(d.mean * d.subjects)::bigint END AS having_it) AS yes,
    LATERAL (
        SELECT least(d.subjects, having_it, d.subjects - having_it) < nightrounds.smallest_cell() AS too_few
    ) AS cell;

COMMENT ON VIEW reporting.model_drift IS
    'One row per run and input or score: the subjects scored on new or changed records, against training.';

CREATE VIEW reporting.model_card AS
SELECT
    v.model_version,
    v.model,
    v.status,
    v.synthetic,
    v.trained_at,
    v.activated_at,
    (
        SELECT a.by_whom FROM nightrounds.activations a
        WHERE a.model_version = v.model_version AND a.action = 'activated'
        ORDER BY a.at DESC LIMIT 1
    ) AS activated_by,
    v.card -> 'options' ->> 'method' AS method,
    v.card -> 'about' ->> 'purpose' AS purpose,
    v.card -> 'about' ->> 'population' AS population,
    v.card -> 'about' ->> 'exclusions' AS exclusions,
    v.card -> 'about' ->> 'inputs' AS inputs,
    v.card -> 'about' ->> 'outcome' AS outcome_definition,
    v.card -> 'about' ->> 'training_data' AS training_data,
    v.card -> 'about' ->> 'validation' AS validation,
    v.card -> 'about' ->> 'limits' AS limits,
    v.card -> 'options' ->> 'code_sets' AS code_sets
FROM nightrounds.model_versions v;

COMMENT ON VIEW reporting.model_card IS
    'One row per version: what it is for and how it was made, after the TRIPOD+AI headings.';

CREATE VIEW reporting.run_health AS
SELECT
    m.model,
    v.model_version,
    CASE
        WHEN v.model_version IS NULL AND m.model <> 'record' THEN 'inactive'
        WHEN state.status IN ('running', 'failed', 'interrupted') THEN state.status
        WHEN now() > coalesce(success.next_due, v.activated_at + interval '1 day') + interval '2 hours'
            THEN 'missed'
        WHEN success.model_version IS DISTINCT FROM v.model_version THEN 'waiting'
        ELSE 'ok'
    END AS health,
    latest.run_id,
    latest.error,
    success.finished_at AS last_success_at,
    round((extract(epoch FROM now() - success.finished_at) / 3600)::numeric, 1)::float8
        AS hours_since_success,
    success.next_due,
    round(extract(epoch FROM success.finished_at - success.started_at)::numeric, 1)::float8 AS seconds,
    success.scored,
    success.not_scored,
    success.unchanged,
    success.withdrawn,
    success.orphans,
    (SELECT max(data_through) FROM nightrounds.runs r WHERE r.model = m.model) AS data_through,
    (
        -- A night with no change has nothing to compare, so this is the last run that had.
        SELECT string_agg(d.input, ', ' ORDER BY d.psi DESC) FROM nightrounds.drift d
        WHERE d.shifted AND d.run_id = (
            SELECT max(run_id) FROM nightrounds.drift JOIN nightrounds.runs r USING (run_id)
            WHERE r.model_version = v.model_version
        )
    ) AS drifted
FROM (SELECT model FROM nightrounds.outcomes UNION SELECT 'record') AS m
LEFT JOIN nightrounds.model_versions v ON v.model = m.model AND v.status = 'active'
LEFT JOIN LATERAL (
    SELECT * FROM nightrounds.runs r WHERE r.model = m.model ORDER BY run_id DESC LIMIT 1
) AS latest ON true
LEFT JOIN LATERAL (
    SELECT * FROM nightrounds.runs r
    WHERE r.model = m.model AND r.status = 'succeeded' ORDER BY run_id DESC LIMIT 1
) AS success ON true,
    -- A run that was killed could not say so, but its lock has gone.
    LATERAL (
        SELECT CASE WHEN latest.status = 'running' AND NOT EXISTS (
            SELECT FROM pg_locks l JOIN pg_database d ON d.oid = l.database
            WHERE l.locktype = 'advisory' AND d.datname = current_database()
                AND l.classid = hashtext('nightrounds')::oid AND l.objid = hashtext(m.model)::oid
        ) THEN 'interrupted' ELSE latest.status END AS status
    ) AS state
WHERE m.model <> 'record' OR state.status IN ('failed', 'interrupted');

COMMENT ON VIEW reporting.run_health IS
    'One row per model: whether its nights are going well, and its last successful run. '
    'The step that keeps conditions and care gaps has a row too, while it is failing.';
