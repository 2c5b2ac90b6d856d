DROP VIEW reporting.note_factors, reporting.note_mentions, reporting.note_scores,
    reporting.not_scored, reporting.current_risk, nightrounds.patient_outcomes;

ALTER TABLE nightrounds.runs ADD remarks JSONB DEFAULT '{}' NOT NULL;
ALTER TABLE nightrounds.scores ADD flags TEXT, ADD reasons JSON;
ALTER TABLE nightrounds.score_history ADD flags TEXT, ADD reasons JSON;
ALTER TABLE nightrounds.mentions
    ADD measure TEXT, ADD unit TEXT, ADD section TEXT, ADD cue TEXT, ADD abnormal BOOLEAN;

-- Format 1 was never released and cannot be run. Its scores stand until a new version's first run.
UPDATE nightrounds.model_versions
SET card = card || jsonb_build_object('metrics', '{}'::jsonb, 'format_1_metrics', card -> 'metrics');

CREATE TABLE ehr.drug_map (
    drug_system TEXT NOT NULL,
    drug_code TEXT NOT NULL,
    atc TEXT NOT NULL,
    PRIMARY KEY (drug_system, drug_code, atc)
);

CREATE TABLE nightrounds.corrections (
    note_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    checksum TEXT NOT NULL,
    spans TEXT NOT NULL,
    PRIMARY KEY (note_id)
);
CREATE INDEX corrections_patient ON nightrounds.corrections (patient_id);

CREATE TABLE nightrounds.passages (
    note_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    rank SMALLINT NOT NULL,
    contribution DOUBLE PRECISION NOT NULL,
    start_offset INTEGER NOT NULL,
    end_offset INTEGER NOT NULL,
    text TEXT NOT NULL,
    model_version TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    PRIMARY KEY (note_id, rank)
);
CREATE INDEX passages_patient ON nightrounds.passages (patient_id);

CREATE TABLE nightrounds.drift (
    run_id BIGINT NOT NULL,
    input TEXT NOT NULL,
    subjects BIGINT NOT NULL,
    mean DOUBLE PRECISION,
    training_mean DOUBLE PRECISION,
    psi DOUBLE PRECISION NOT NULL,
    shifted BOOLEAN NOT NULL,
    PRIMARY KEY (run_id, input),
    FOREIGN KEY(run_id) REFERENCES nightrounds.runs (run_id)
);

-- Both current_risk and not_scored filter this view, so a patient is always in exactly one.
CREATE VIEW nightrounds.patient_outcomes AS
SELECT
    p.patient_id,
    o.outcome,
    CASE
        WHEN p.death_date <= current_date THEN 'deceased'
        WHEN s.score_id IS NOT NULL THEN s.reason
        WHEN NOT EXISTS (
            SELECT FROM nightrounds.model_versions v WHERE v.model = o.model AND v.status = 'active'
        ) THEN 'no active ' || o.model || ' model'
        WHEN o.subjects <> 'patients' AND (
            SELECT r.status = 'succeeded' AND v.status = 'active' AND r.started_at > v.activated_at
            FROM nightrounds.runs r JOIN nightrounds.model_versions v USING (model_version)
            WHERE r.model = o.model ORDER BY r.run_id DESC LIMIT 1
        ) THEN 'no ' || o.subjects || ' as of the last run'
        ELSE 'waiting for the next run'
    END AS reason,
    s.score_id,
    s.probability,
    s.category,
    s.category_label,
    s.horizon_years,
    s.index_date,
    s.model_version,
    s.run_id,
    s.flags,
    s.reasons,
    CASE WHEN o.subjects = 'notes' THEN s.subject_id END AS note_id
FROM ehr.patients p
CROSS JOIN nightrounds.outcomes o
LEFT JOIN (
    -- The highest of a patient's notes: a phone note after an infarction must not clear it.
    SELECT DISTINCT ON (patient_id, outcome) *
    FROM nightrounds.scores
    ORDER BY patient_id, outcome, probability DESC NULLS LAST, index_date DESC, subject_id
) s ON s.patient_id = p.patient_id AND s.outcome = o.outcome;

CREATE VIEW reporting.current_risk AS
SELECT
    score_id,
    patient_id,
    outcome,
    probability,
    category,
    category_label,
    horizon_years,
    index_date,
    coalesce(index_date + make_interval(years => horizon_years) < current_date, false) AS expired,
    flags,
    note_id,
    model_version,
    run_id
FROM nightrounds.patient_outcomes
WHERE reason IS NULL;

COMMENT ON VIEW reporting.current_risk IS
    'One row per patient and outcome that has a score. cvd is present or past disease, no forecast.';

CREATE VIEW reporting.not_scored AS
SELECT patient_id, outcome, reason
FROM nightrounds.patient_outcomes
WHERE reason IS NOT NULL;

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
FROM nightrounds.patient_outcomes s,
    ROWS FROM (
        json_to_recordset(s.reasons) AS (input text, words text, value text, contribution float8)
    ) WITH ORDINALITY AS r (input, words, value, contribution, rank)
WHERE s.reason IS NULL;

COMMENT ON VIEW reporting.score_reasons IS
    'One row per current score and reason, with the change in log odds that it accounts for.';

CREATE VIEW reporting.note_passages AS
SELECT q.note_id, q.patient_id, q.rank, q.contribution, q.start_offset, q.end_offset, q.text
FROM nightrounds.passages q
JOIN ehr.patients p USING (patient_id);

COMMENT ON VIEW reporting.note_passages IS
    'One row per passage that weighed most in a note''s cvd probability.';

CREATE VIEW reporting.note_scores AS
SELECT
    s.subject_id AS note_id,
    s.patient_id,
    s.index_date AS note_date,
    s.probability,
    s.reason,
    s.model_version,
    s.run_id
FROM nightrounds.scores s
JOIN ehr.patients p USING (patient_id)
WHERE s.outcome = 'cvd';

COMMENT ON VIEW reporting.note_scores IS
    'One row per note: the probability that it shows present or past CVD, or the reason for none.';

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
JOIN ehr.patients p USING (patient_id);

COMMENT ON VIEW reporting.note_mentions IS
    'One row per mention in a note. Offsets count code points from 0, end excluded.';

CREATE VIEW reporting.note_factors AS
SELECT DISTINCT ON (note_id, patient_id, factor)
    note_id,
    patient_id,
    factor,
    assertion AS status,
    CASE WHEN factor IN ('age', 'sex', 'smoking') THEN value END AS value,
    model_version,
    run_id
FROM reporting.note_mentions
WHERE kind = 'statement'
    AND factor <> 'cvd'
    AND subject = CASE WHEN factor = 'family_history_cvd' THEN 'relative' ELSE 'patient' END
ORDER BY
    note_id,
    patient_id,
    factor,
    array_position(ARRAY['present', 'possible', 'absent'], assertion),
    start_offset;

COMMENT ON VIEW reporting.note_factors IS
    'One row per note and factor that it states. present beats possible, which beats absent.';
