-- What the reporting views stand on. Migrations carry frozen copies of this folder, and a test
-- compares the two.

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
FROM (
    SELECT
        p.patient_id, p.birth_date, p.sex, nullif(p.death_date, f.death_date) AS death_date,
        p.race, p.clinic, p.clinician,
        CASE WHEN p.death_date = f.death_date THEN f.death_date END AS false_death_date
    FROM nightrounds.patients p
    LEFT JOIN nightrounds.false_deaths f ON f.patient_id = p.patient_id
) AS believed;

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

-- The source `statements` of scoring/contract/sources.py: how a note bears on other outcomes.
CREATE VIEW nightrounds.statements AS
SELECT
    m.note_id,
    m.patient_id,
    r.index_date AS note_date,
    m.factor,
    CASE WHEN m.factor = 'cvd' THEN m.value END AS value,
    CASE WHEN m.factor = 'cvd' THEN m.text END AS text
FROM nightrounds.mentions m
JOIN nightrounds.record_scores r ON (r.record_id, r.outcome) = (m.note_id, 'cvd')
WHERE m.kind = 'statement' AND m.assertion = 'present' AND m.subject = 'patient'
    AND m.factor IN
        ('hypertension', 'diabetes', 'dyslipidemia', 'ckd', 'obesity', 'sleep_apnea', 'cvd');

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
    -- It bears on every outcome of every model, so it is added here.
    CASE
        WHEN s.probability IS NOT NULL AND EXISTS (
            SELECT FROM nightrounds.conditions c
            WHERE (c.patient_id, c.condition) = (s.patient_id, 'palliative_care')
        ) THEN concat_ws('; ', 'in hospice or palliative care', s.flags)
        ELSE s.flags
    END AS flags,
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
