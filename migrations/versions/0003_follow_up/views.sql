-- The roster has rows only where the patients are in a site's own table. The test stands outside
-- the UNION, so that a join can still use either table's index.
CREATE VIEW nightrounds.patients AS
SELECT patient_id, birth_date, sex, death_date, race, clinic, clinician
FROM (
    SELECT *, false AS copied FROM ehr.patients
    UNION ALL
    SELECT *, true FROM nightrounds.roster
) AS either
WHERE copied = EXISTS (SELECT FROM nightrounds.roster);

CREATE VIEW nightrounds.people AS
SELECT
    *,
    extract(year FROM age(least(death_date, current_date), birth_date))::integer AS age,
    coalesce(death_date <= current_date, false) AS deceased
FROM nightrounds.patients;

-- Why a patient has no row in scores.
CREATE VIEW nightrounds.waiting AS
SELECT
    o.outcome,
    CASE
        WHEN v.model_version IS NULL THEN 'no active ' || o.model || ' model'
        WHEN o.subjects <> 'patients' AND (
            SELECT r.status = 'succeeded' AND r.started_at > v.activated_at
            FROM nightrounds.runs r WHERE r.model = o.model ORDER BY r.run_id DESC LIMIT 1
        ) THEN 'no ' || o.subjects || ' as of the last run'
        ELSE 'waiting for the next run'
    END AS reason
FROM nightrounds.outcomes o
LEFT JOIN nightrounds.model_versions v ON v.model = o.model AND v.status = 'active';

CREATE VIEW nightrounds.stated_factors AS
SELECT DISTINCT ON (patient_id, note_id, factor)
    note_id,
    patient_id,
    factor,
    assertion AS status,
    CASE WHEN factor IN ('age', 'sex', 'smoking') THEN value END AS value,
    model_version,
    run_id
FROM nightrounds.mentions
WHERE kind = 'statement'
    AND factor <> 'cvd'
    AND subject = CASE WHEN factor = 'family_history_cvd' THEN 'relative' ELSE 'patient' END
ORDER BY
    patient_id,
    note_id,
    factor,
    array_position(ARRAY['present', 'possible', 'absent'], assertion),
    start_offset;

-- What single records state about their patients. A run rolls these up into the facts of the
-- patient's score for that outcome.
CREATE VIEW nightrounds.record_facts AS
SELECT 'cvd'::text AS outcome, note_id AS record_id, patient_id, factor AS name, status, value
FROM nightrounds.stated_factors;

CREATE FUNCTION nightrounds.expired(index_date date, horizon_years smallint) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(index_date + make_interval(years => horizon_years) < current_date, false);

-- Nobody must be called on an expired score, so it has no category. The views read current scores
-- from here.
CREATE VIEW nightrounds.current_scores AS
SELECT
    s.score_id,
    s.patient_id,
    s.outcome,
    s.probability,
    CASE WHEN NOT e.expired THEN s.category END AS category,
    CASE WHEN e.expired THEN 'expired' ELSE s.category_label END AS category_label,
    s.category AS stored_category,
    s.horizon_years,
    s.index_date,
    e.expired,
    s.flags,
    CASE
        WHEN s.outcome = ANY(ARRAY(SELECT outcome FROM nightrounds.outcomes WHERE subjects = 'notes'))
        THEN s.record_id
    END AS note_id,
    s.facts,
    s.scored_at,
    s.previous_probability,
    s.previous_category,
    s.cause,
    s.model_version,
    s.run_id
FROM nightrounds.scores s,
    LATERAL (
        SELECT CASE
            WHEN s.probability IS NOT NULL THEN nightrounds.expired(s.index_date, s.horizon_years)
        END AS expired
    ) AS e;

-- Current and past scores. A past one is history, and keeps the category that it had.
CREATE VIEW nightrounds.all_scores AS
SELECT *
FROM (
    SELECT score_id, patient_id, outcome, probability, category, category_label, stored_category,
        index_date, scored_at AS valid_from, NULL::timestamptz AS valid_to,
        previous_probability, previous_category, cause, model_version, run_id
    FROM nightrounds.current_scores
    UNION ALL
    SELECT score_id, patient_id, outcome, probability, category, category_label, category,
        index_date, scored_at, replaced_at,
        previous_probability, previous_category, cause, model_version, run_id
    FROM nightrounds.score_history
) AS either
WHERE probability IS NOT NULL;

-- These two are the SQL of scoring/contract/privacy.py, which gives the reasons.
CREATE FUNCTION nightrounds.smallest_cell() RETURNS integer
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN 11;

CREATE FUNCTION nightrounds.rounded(patients bigint) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT (patients - 1) / width * width + width / 2
    FROM (SELECT nightrounds.smallest_cell() - 1 AS width) AS band
    WHERE patients >= nightrounds.smallest_cell()
);

CREATE VIEW reporting.current_risk AS
SELECT
    s.score_id,
    s.patient_id,
    s.outcome,
    s.probability,
    s.category,
    s.category_label,
    s.horizon_years,
    s.index_date,
    s.expired,
    s.flags,
    s.note_id,
    s.scored_at,
    s.model_version,
    s.model_version LIKE '%-synthetic' AS synthetic,
    s.run_id
FROM nightrounds.current_scores s
JOIN nightrounds.people p USING (patient_id)
WHERE s.probability IS NOT NULL AND NOT p.deceased;

COMMENT ON VIEW reporting.current_risk IS
    'One row per patient and outcome that has a score. cvd is present or past disease, no forecast.';

CREATE VIEW reporting.not_scored AS
SELECT
    p.patient_id,
    w.outcome,
    CASE WHEN p.deceased THEN 'deceased' ELSE coalesce(s.reason, w.reason) END AS reason
FROM nightrounds.people p
-- OFFSET 0 has the reasons worked out once, and not for each patient.
CROSS JOIN (SELECT * FROM nightrounds.waiting OFFSET 0) w
LEFT JOIN nightrounds.scores s ON s.patient_id = p.patient_id AND s.outcome = w.outcome
WHERE s.probability IS NULL OR p.deceased;

COMMENT ON VIEW reporting.not_scored IS
    'One row per patient and outcome that has no score, with the reason.';

CREATE VIEW reporting.score_reasons AS
SELECT
    s.score_id,
    s.patient_id,
    s.outcome,
    r.rank::integer,
    r.input,
    r.words AS reason,
    r.value,
    CASE WHEN r.contribution > 0 THEN 'raises' ELSE 'lowers' END AS direction,
    r.contribution
FROM nightrounds.scores s
JOIN nightrounds.people p USING (patient_id),
    ROWS FROM (
        json_to_recordset(s.reasons) AS (input text, words text, value text, contribution float8)
    ) WITH ORDINALITY AS r (input, words, value, contribution, rank)
WHERE NOT p.deceased;

COMMENT ON VIEW reporting.score_reasons IS
    'One row per current score and reason. For cvd, the passages themselves are in note_passages.';

CREATE VIEW reporting.record_scores AS
SELECT
    o.subjects AS source,
    s.record_id,
    s.patient_id,
    s.outcome,
    s.probability,
    CASE WHEN NOT e.expired THEN s.category END AS category,
    CASE WHEN e.expired THEN 'expired' ELSE s.category_label END AS category_label,
    s.horizon_years,
    s.index_date,
    e.expired,
    s.flags,
    s.reason,
    s.model_version,
    s.run_id
FROM nightrounds.record_scores s
JOIN nightrounds.outcomes o USING (outcome)
JOIN nightrounds.patients p USING (patient_id),
    LATERAL (
        SELECT CASE
            WHEN s.probability IS NOT NULL THEN nightrounds.expired(s.index_date, s.horizon_years)
        END AS expired
    ) AS e;

COMMENT ON VIEW reporting.record_scores IS
    'One row per record and outcome, for each model that scores single records such as notes: '
    'the score, or the reason for none.';

CREATE VIEW reporting.patient_risk AS
SELECT
    p.patient_id,
    p.age,
    p.sex,
    p.race,
    p.clinic,
    p.clinician,
    p.deceased,
    h.probability AS hypertension_probability,
    h.category AS hypertension_category,
    h.expired AS hypertension_expired,
    d.probability AS diabetes_probability,
    d.category AS diabetes_category,
    d.expired AS diabetes_expired,
    s.probability AS stroke_probability,
    s.category AS stroke_category,
    s.expired AS stroke_expired,
    c.probability AS cvd_probability,
    c.category AS cvd_category,
    c.facts -> 'obesity' ->> 'status' AS obesity_in_notes,
    c.facts -> 'hypertension' ->> 'status' AS hypertension_in_notes,
    c.facts -> 'diabetes' ->> 'status' AS diabetes_in_notes,
    c.facts -> 'dyslipidemia' ->> 'status' AS dyslipidemia_in_notes,
    c.facts -> 'ckd' ->> 'status' AS ckd_in_notes,
    c.facts -> 'atherosclerosis' ->> 'status' AS atherosclerosis_in_notes,
    c.facts -> 'sleep_apnea' ->> 'status' AS sleep_apnea_in_notes,
    c.facts -> 'smoking' ->> 'status' AS smoking_in_notes,
    c.facts -> 'alcohol_abuse' ->> 'status' AS alcohol_abuse_in_notes,
    c.facts -> 'family_history_cvd' ->> 'status' AS family_history_cvd_in_notes,
    c.facts -> 'smoking' ->> 'value' AS smoking_status
FROM nightrounds.people p
LEFT JOIN nightrounds.current_scores h
    ON (h.patient_id, h.outcome) = (p.patient_id, 'hypertension') AND NOT p.deceased
LEFT JOIN nightrounds.current_scores d
    ON (d.patient_id, d.outcome) = (p.patient_id, 'diabetes') AND NOT p.deceased
LEFT JOIN nightrounds.current_scores s
    ON (s.patient_id, s.outcome) = (p.patient_id, 'stroke') AND NOT p.deceased
LEFT JOIN nightrounds.current_scores c
    ON (c.patient_id, c.outcome) = (p.patient_id, 'cvd') AND NOT p.deceased;

COMMENT ON VIEW reporting.patient_risk IS
    'One row per patient, with every outcome and the risk factors from notes. '
    'not_scored says why a score is empty.';

CREATE VIEW reporting.risk_history AS
SELECT
    score_id,
    patient_id,
    outcome,
    probability,
    category,
    category_label,
    index_date,
    valid_from,
    valid_to,
    previous_probability,
    previous_category,
    cause,
    model_version,
    run_id
FROM nightrounds.all_scores;

COMMENT ON VIEW reporting.risk_history IS
    'One row per score, current or past, with when it held. Patients who have left stay in it.';

CREATE VIEW reporting.risk_changes AS
SELECT
    score_id,
    patient_id,
    outcome,
    valid_from AS changed_at,
    valid_to,
    previous_category,
    category,
    category_label,
    previous_probability,
    probability,
    cause,
    model_version,
    run_id
FROM nightrounds.all_scores
WHERE stored_category <> previous_category;

COMMENT ON VIEW reporting.risk_changes IS
    'One row per score that moved its patient to another category.';

CREATE VIEW reporting.note_scores AS
SELECT
    s.record_id AS note_id,
    s.patient_id,
    s.index_date AS note_date,
    s.probability,
    s.reason,
    s.model_version,
    s.run_id
FROM nightrounds.record_scores s
JOIN nightrounds.patients p USING (patient_id)
WHERE s.outcome = 'cvd';

COMMENT ON VIEW reporting.note_scores IS
    'One row per note: the probability that it shows present or past CVD, or the reason for none. '
    'It is no forecast.';

CREATE VIEW reporting.note_mentions AS
SELECT
    m.note_id,
    m.patient_id,
    m.factor,
    m.kind,
    m.assertion,
    m.subject,
    m.time_attribute,
    m.start_offset,
    m.end_offset,
    m.text,
    m.value,
    m.measure,
    m.unit,
    m.abnormal,
    m.section,
    m.cue,
    m.model_version,
    m.run_id
FROM nightrounds.mentions m
JOIN nightrounds.patients p USING (patient_id);

COMMENT ON VIEW reporting.note_mentions IS 'One row per mention in a note. It holds excerpts.';

CREATE VIEW reporting.note_passages AS
SELECT q.note_id, q.patient_id, q.rank, q.contribution, q.start_offset, q.end_offset, q.text
FROM nightrounds.passages q
JOIN nightrounds.patients p USING (patient_id);

COMMENT ON VIEW reporting.note_passages IS
    'One row per note and passage that weighed most in its cvd probability. It holds excerpts.';

CREATE VIEW reporting.note_factors AS
SELECT f.note_id, f.patient_id, f.factor, f.status, f.value, f.model_version, f.run_id
FROM nightrounds.stated_factors f
JOIN nightrounds.patients p USING (patient_id);

COMMENT ON VIEW reporting.note_factors IS
    'One row per note and factor that it states. A reading or a drug alone states nothing.';

CREATE VIEW reporting.patient_factors AS
SELECT
    s.patient_id,
    f.key AS factor,
    f.value ->> 'status' AS status,
    f.value ->> 'value' AS value,
    f.value ->> 'record_id' AS note_id,
    (f.value ->> 'record_date')::date AS note_date
FROM nightrounds.scores s
JOIN nightrounds.patients p USING (patient_id),
    jsonb_each(s.facts) AS f
WHERE s.outcome = 'cvd';

COMMENT ON VIEW reporting.patient_factors IS
    'One row per patient and factor: its status in the latest note that states it.';

-- The models leave the facts that this needs beside their scores, so it reads no source. Their
-- types are in scoring/contract/facts.py.
CREATE VIEW reporting.care_gaps AS
SELECT g.patient_id, g.gap, g.condition, g.evidence, g.evidence_date, g.note_id, p.clinic, p.clinician
FROM (
    SELECT
        noted.patient_id,
        'in notes, never coded' AS gap,
        condition,
        'Stated in the latest note that speaks of it.' AS evidence,
        (noted.facts -> condition ->> 'record_date')::date AS evidence_date,
        noted.facts -> condition ->> 'record_id' AS note_id
    FROM nightrounds.scores noted
    JOIN nightrounds.scores claimed
        ON (claimed.patient_id, claimed.outcome) = (noted.patient_id, 'stroke'),
        unnest(ARRAY['hypertension', 'diabetes', 'dyslipidemia', 'ckd', 'obesity', 'sleep_apnea'])
            AS condition
    WHERE noted.outcome = 'cvd'
        AND noted.facts -> condition ->> 'status' = 'present'
        AND NOT claimed.facts -> 'coded' ? condition

    UNION ALL
    SELECT
        patient_id,
        'in range, no diagnosis',
        outcome,
        format('%s exams in the diagnostic range.', facts -> 'exams_in_range'),
        (facts ->> 'last_in_range')::date,
        NULL
    FROM nightrounds.scores
    WHERE outcome IN ('hypertension', 'diabetes') AND facts ? 'exams_in_range'

    UNION ALL
    SELECT
        s.patient_id,
        'high risk, no recent visit',
        'stroke',
        format('Risk is %s, and there has been no visit for a year.', s.category_label),
        seen.last_visit,
        NULL
    FROM nightrounds.current_scores s
    LEFT JOIN nightrounds.scores e ON (e.patient_id, e.outcome) = (s.patient_id, 'hypertension'),
        LATERAL (SELECT greatest((s.facts ->> 'last_visit')::date, e.index_date) AS last_visit) seen
    WHERE s.outcome = 'stroke'
        AND s.category >= 4
        AND coalesce(seen.last_visit < current_date - interval '1 year', true)
) AS g
JOIN nightrounds.people p USING (patient_id)
WHERE NOT p.deceased;

COMMENT ON VIEW reporting.care_gaps IS
    'One row per living patient, kind of gap and condition. A gap needs the models behind it to run.';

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
    v.card -> 'options' -> 'code_sets' AS code_sets
FROM nightrounds.model_versions v;

COMMENT ON VIEW reporting.model_card IS
    'One row per version: what it is for and how it was made, after the TRIPOD+AI headings.';

CREATE VIEW reporting.run_health AS
SELECT
    m.model,
    v.model_version,
    CASE
        WHEN v.model_version IS NULL THEN 'inactive'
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
FROM (SELECT DISTINCT model FROM nightrounds.outcomes) AS m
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
    ) AS state;

COMMENT ON VIEW reporting.run_health IS
    'One row per model: whether its nights are going well, and its last successful run.';

-- A column's name means one thing in every view, unless it is listed again with its view.
DO $$
DECLARE
    described record;
BEGIN
    FOR described IN
        SELECT DISTINCT ON (c.relname, a.attname) c.relname, a.attname, g.meaning
        FROM pg_class c
        JOIN pg_attribute a ON a.attrelid = c.oid
        JOIN (VALUES
            ('abnormal', 'Whether a reading is outside its normal range.'),
            ('activated_at', 'When the version was last activated.'),
            ('activated_by', 'The system user and database role that last activated it.'),
            ('age', 'In whole years, today or at death.'),
            ('as_of', 'The day of the training, evaluation or run.'),
            ('assertion', 'present, possible or absent.'),
            ('auroc', 'The area under the ROC curve: 0.5 is chance and 1 is perfect.'),
            ('basis', 'test (unseen patients at training), observed (past scores against later outcomes) or backtest.'),
            ('category', 'From 1, the lowest, to 5; for cvd, to 3. Empty for a current score that has expired.'),
            ('category_label', 'The category in words, or "expired".'),
            ('cause', 'Why the score differs from the one before: first score, records, model, or records and model.'),
            ('changed_at', 'When the run stored the new score.'),
            ('clinic', 'As in the patient source.'),
            ('clinician', 'As in the patient source.'),
            ('code_sets', 'The code prefixes that stood for each disease when the version was trained.'),
            ('condition', 'The disease that the gap concerns.'),
            ('contribution', 'The change in the log odds of the score that this accounts for.'),
            ('cue', 'The words that made the mention denied, doubtful or someone else''s.'),
            ('data_through', 'The date of the latest record that any run has found.'),
            ('deceased', 'True once the date of death has come.'),
            ('dimension', 'What the patients are grouped by: all, sex, age, race, clinic or category.'),
            ('direction', 'raises or lowers.'),
            ('drifted', 'The inputs and scores that were unlike training in the last run that scored anyone.'),
            ('end_offset', 'In code points of the stored text, excluded.'),
            ('error', 'Why the latest run failed.'),
            ('evidence', 'What shows the gap, in words.'),
            ('evidence_date', 'The date of that note, of the last such exam, or of the last visit.'),
            ('exclusions', 'Who gets no score.'),
            ('expired', 'True once the horizon has passed, and the score then has no category. Never for cvd.'),
            ('factor', 'obesity, hypertension, diabetes, dyslipidemia, ckd, atherosclerosis, sleep_apnea, smoking, alcohol_abuse, family_history_cvd, age or sex. Mentions also have cvd.'),
            ('flags', 'What to bear in mind, such as missing inputs or a history of stroke.'),
            ('gap', '"in notes, never coded", "in range, no diagnosis" (two exams or more) or "high risk, no recent visit" (category 4 or 5).'),
            ('group_name', 'The group within the dimension.'),
            ('health', 'ok, running, waiting (for a new version''s first run), inactive, failed, interrupted or missed.'),
            ('horizon_years', 'How far from the index date the risk looks. Empty for cvd.'),
            ('hours_since_success', 'How old the scores are.'),
            ('index_date', 'The date of the last exam, the end of the last claim, or the note''s date.'),
            ('record_scores.index_date', 'The date of the record.'),
            ('input', 'The input or score, by a name that stays the same.'),
            ('inputs', 'What the version reads.'),
            ('kind', 'statement, reading, drug or treatment.'),
            ('last_success_at', 'When the last successful run ended.'),
            ('limits', 'What the version must not be taken for.'),
            ('mean', 'Among these subjects, rounded.'),
            ('mean_probability', 'Among these patients.'),
            ('measure', 'What a reading measures, such as blood_pressure or ldl.'),
            ('method', 'default, or paper for the published network.'),
            ('model', 'exams, notes or claims.'),
            ('model_version', 'The version of the model. One trained on the demo ends in -synthetic.'),
            ('month', 'The first day of the month.'),
            ('next_due', 'When the next run should start. Two hours later, the night counts as missed.'),
            ('not_scored', 'Subjects that got only reasons in the last successful run.'),
            ('note_date', 'The date of the note.'),
            ('note_id', 'The note behind the row, where there is one.'),
            ('observed_over_expected', 'Outcomes seen over outcomes predicted. Above 1, risks are too low.'),
            ('observed_rate', 'The share with the outcome, weighted for lost follow-up.'),
            ('orphans', 'Records that were set aside, as their patient is unknown.'),
            ('outcome', 'hypertension, diabetes or stroke (onset within the horizon), or cvd (present or past).'),
            ('outcome_definition', 'What counts as the outcome.'),
            ('patient_id', 'As in the patient source, as text.'),
            ('patients', 'How many, to the middle of a band of ten: 25 stands for 21 to 30. Empty if too few.'),
            ('model_performance.patients', 'How many. Empty if too few, or if it would give such a count away.'),
            ('population', 'Whom the version is for.'),
            ('predicted_rate', 'The mean probability.'),
            ('previous_category', 'That of the score which this one replaced.'),
            ('previous_probability', 'That of the score which this one replaced.'),
            ('probability', 'From 0 to 1: of onset within the horizon, or for cvd that a note shows the disease.'),
            ('psi', 'The population stability index against training.'),
            ('purpose', 'What the version is meant for.'),
            ('race', 'As in the patient source.'),
            ('rank', '1 for what weighed most.'),
            ('reason', 'Why there is no score.'),
            ('score_reasons.reason', 'What moved the score, in words.'),
            ('record_id', 'The key of the record in its source, such as a note_id.'),
            ('remark', '"too few" where a count is hidden.'),
            ('run_id', 'The run that wrote the row.'),
            ('run_health.run_id', 'The latest run, successful or not.'),
            ('score_id', 'Names one score for as long as it is kept.'),
            ('scored', 'Subjects that got a probability in the last successful run.'),
            ('scored_at', 'Since when the score has held.'),
            ('seconds', 'How long the last successful run took.'),
            ('section', 'Such as family_history or assessment; other under an unknown heading.'),
            ('sex', 'male, female or other.'),
            ('shifted', 'True if psi is above 0.25 by more than chance explains, with 30 subjects or more.'),
            ('slope', 'The calibration slope. Under 1, the risks are too spread out.'),
            ('smoking_status', 'current, former or never, by the latest note that says.'),
            ('source', 'The source table that holds the record, such as notes.'),
            ('start_offset', 'In code points of the stored text, from 0.'),
            ('status', 'present (now or in the past), possible or absent. In one note, the earlier of these wins.'),
            ('model_card.status', 'candidate, active or retired.'),
            ('subject', 'Whom the mention is about: patient, relative or other.'),
            ('subjects', 'How many patients or notes the run scored on new or changed records, to the middle of a band of ten. Empty if too few.'),
            ('synthetic', 'True if the version was trained on the synthetic hospital, and says nothing of real patients.'),
            ('text', 'An excerpt of the note.'),
            ('time_attribute', 'before, during or after this stay; continuing; or none.'),
            ('trained_at', 'When the version was trained.'),
            ('training_data', 'What it was trained on.'),
            ('training_mean', 'In the version''s training data.'),
            ('unchanged', 'Subjects that kept their results in the last successful run.'),
            ('unit', 'The unit of a reading.'),
            ('valid_from', 'When the run stored the score.'),
            ('valid_to', 'When it was replaced or withdrawn. Empty while it holds.'),
            ('validation', 'How it did on test patients.'),
            ('value', 'Whole years for age; male or female; current, former or never for smoking; the kind of cvd; the number of a reading.'),
            ('score_reasons.value', 'The patient''s own value, in words.'),
            ('with_outcome', 'How many of the patients had the outcome.'),
            ('withdrawn', 'Subjects that left the source in the last successful run.'),
            ('%\_category', 'As in current_risk, for this outcome.'),
            ('%\_expired', 'As in current_risk, for this outcome.'),
            ('%\_high', 'The upper end of the 95% interval.'),
            ('%\_in\_notes', 'present, possible or absent, by the latest note that says.'),
            ('%\_low', 'The lower end of the 95% interval.'),
            ('%\_probability', 'As in current_risk, for this outcome.')
        ) AS g (name, meaning) ON a.attname LIKE g.name OR c.relname || '.' || a.attname = g.name
        WHERE c.relnamespace = 'reporting'::regnamespace AND c.relkind = 'v'
            AND pg_has_role(c.relowner, 'USAGE')
            AND col_description(c.oid, a.attnum) IS NULL
            AND obj_description(c.oid, 'pg_class') LIKE 'One row per %'
        ORDER BY c.relname, a.attname, g.name LIKE '%.%' DESC, g.name = a.attname DESC
    LOOP
        EXECUTE format('COMMENT ON COLUMN reporting.%I.%I IS %L', described.relname, described.attname, described.meaning);
    END LOOP;
END
$$;

-- Whoever could read a view can read it again. The two new ones go to those who can read all of
-- what they show.
DO $$
DECLARE
    kept record;
BEGIN
    FOR kept IN
        SELECT relation, column_name, grantee, is_grantable
        FROM kept_grants
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = old_view)
        UNION ALL
        SELECT relation, NULL, a.grantee, false
        FROM unnest(ARRAY['nightrounds.current_scores', 'nightrounds.all_scores']) AS relation,
            pg_class c,
            aclexplode(c.relacl) AS a
        WHERE c.oid IN ('nightrounds.scores'::regclass, 'nightrounds.score_history'::regclass)
            AND a.privilege_type = 'SELECT'
        GROUP BY relation, a.grantee
        HAVING count(DISTINCT c.oid) = 2
    LOOP
        EXECUTE format(
            'GRANT SELECT %s ON %s TO %s %s',
            '(' || quote_ident(kept.column_name) || ')',
            kept.relation,
            CASE WHEN kept.grantee = 0 THEN 'PUBLIC' ELSE kept.grantee::regrole::text END,
            CASE WHEN kept.is_grantable THEN 'WITH GRANT OPTION' END
        );
    END LOOP;
END
$$;

DROP TABLE kept_grants;
