CREATE SCHEMA IF NOT EXISTS ehr;
CREATE SCHEMA IF NOT EXISTS reporting;

CREATE TABLE ehr.claims (
    claim_id TEXT NOT NULL,
    line_number INTEGER DEFAULT '1' NOT NULL,
    patient_id TEXT NOT NULL,
    setting TEXT,
    start_date DATE NOT NULL,
    end_date DATE,
    paid_amount NUMERIC,
    status TEXT DEFAULT 'paid',
    diagnosis_system TEXT,
    diagnosis_codes TEXT[],
    drug_system TEXT,
    drug_codes TEXT[],
    PRIMARY KEY (claim_id, line_number),
    CHECK (setting IN ('outpatient', 'inpatient', 'pharmacy', 'other')),
    CHECK (start_date BETWEEN '0001-01-01' AND '9999-12-31'),
    CHECK (end_date BETWEEN '0001-01-01' AND '9999-12-31'),
    CHECK (status IN ('paid', 'denied', 'reversed'))
);
CREATE INDEX claims_patient ON ehr.claims (patient_id);

CREATE TABLE ehr.coverage (
    patient_id TEXT NOT NULL,
    start_date DATE NOT NULL,
    end_date DATE,
    PRIMARY KEY (patient_id, start_date),
    CHECK (start_date BETWEEN '0001-01-01' AND '9999-12-31'),
    CHECK (end_date BETWEEN '0001-01-01' AND '9999-12-31')
);

CREATE TABLE ehr.notes (
    note_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    note_date DATE NOT NULL,
    note_type TEXT,
    text TEXT NOT NULL,
    cvd BOOLEAN,
    PRIMARY KEY (note_id),
    CHECK (note_date BETWEEN '0001-01-01' AND '9999-12-31')
);
CREATE INDEX notes_patient ON ehr.notes (patient_id);

CREATE TABLE ehr.patients (
    patient_id TEXT NOT NULL,
    birth_date DATE,
    sex TEXT,
    death_date DATE,
    race TEXT,
    clinic TEXT,
    clinician TEXT,
    PRIMARY KEY (patient_id),
    CHECK (birth_date BETWEEN '0001-01-01' AND '9999-12-31'),
    CHECK (sex IN ('male', 'female', 'other')),
    CHECK (death_date BETWEEN '0001-01-01' AND '9999-12-31')
);

CREATE TABLE ehr.visits (
    visit_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    visit_date DATE NOT NULL,
    temperature_c DOUBLE PRECISION,
    pulse_bpm DOUBLE PRECISION,
    heart_rate_bpm DOUBLE PRECISION,
    systolic_bp DOUBLE PRECISION,
    diastolic_bp DOUBLE PRECISION,
    systolic_bp_right DOUBLE PRECISION,
    diastolic_bp_right DOUBLE PRECISION,
    height_cm DOUBLE PRECISION,
    weight_kg DOUBLE PRECISION,
    waist_cm DOUBLE PRECISION,
    bmi DOUBLE PRECISION,
    total_cholesterol_mg_dl DOUBLE PRECISION,
    triglycerides_mg_dl DOUBLE PRECISION,
    ldl_mg_dl DOUBLE PRECISION,
    hdl_mg_dl DOUBLE PRECISION,
    glucose_mg_dl DOUBLE PRECISION,
    hba1c_pct DOUBLE PRECISION,
    smoking TEXT,
    exercise TEXT,
    drinking TEXT,
    hypertension BOOLEAN,
    diabetes BOOLEAN,
    PRIMARY KEY (visit_id),
    CHECK (visit_date BETWEEN '0001-01-01' AND '9999-12-31'),
    CHECK (smoking IN ('never', 'non_smoker', 'former', 'current')),
    CHECK (exercise IN ('never', 'occasional', 'weekly', 'daily')),
    CHECK (drinking IN ('never', 'occasional', 'weekly', 'daily'))
);
CREATE INDEX visits_patient ON ehr.visits (patient_id);

CREATE TABLE nightrounds.demo (
    patients INTEGER NOT NULL,
    seed BIGINT NOT NULL,
    last_day DATE NOT NULL
);

CREATE TABLE nightrounds.fingerprints (
    model TEXT NOT NULL,
    subject_id TEXT NOT NULL,
    fingerprint TEXT NOT NULL,
    model_version TEXT NOT NULL,
    PRIMARY KEY (model, subject_id)
);

CREATE TABLE nightrounds.mentions (
    note_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    start_offset INTEGER NOT NULL,
    end_offset INTEGER NOT NULL,
    factor TEXT NOT NULL,
    kind TEXT NOT NULL,
    assertion TEXT NOT NULL,
    subject TEXT NOT NULL,
    time_attribute TEXT NOT NULL,
    text TEXT NOT NULL,
    value TEXT,
    model_version TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    PRIMARY KEY (note_id, start_offset, factor)
);
CREATE INDEX mentions_patient ON nightrounds.mentions (patient_id);

CREATE TABLE nightrounds.model_versions (
    model_version TEXT NOT NULL,
    model TEXT NOT NULL,
    status TEXT NOT NULL,
    synthetic BOOLEAN NOT NULL,
    trained_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    activated_at TIMESTAMP WITH TIME ZONE,
    format INTEGER NOT NULL,
    card JSONB NOT NULL,
    state TEXT NOT NULL,
    weights BYTEA NOT NULL,
    checksum TEXT NOT NULL,
    PRIMARY KEY (model_version),
    CHECK (status IN ('candidate', 'active', 'retired'))
);
CREATE UNIQUE INDEX one_active ON nightrounds.model_versions (model) WHERE status = 'active';

CREATE TABLE nightrounds.outcomes (
    outcome TEXT NOT NULL,
    model TEXT NOT NULL,
    subjects TEXT NOT NULL,
    PRIMARY KEY (outcome)
);

CREATE TABLE nightrounds.score_history (
    score_id BIGINT NOT NULL,
    subject_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    probability DOUBLE PRECISION,
    category SMALLINT,
    category_label TEXT,
    horizon_years SMALLINT,
    index_date DATE,
    reason TEXT,
    model_version TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    replaced_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL
);
CREATE INDEX score_history_patient ON nightrounds.score_history (patient_id);

CREATE TABLE nightrounds.scores (
    score_id BIGINT GENERATED BY DEFAULT AS IDENTITY,
    subject_id TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    outcome TEXT NOT NULL,
    probability DOUBLE PRECISION,
    category SMALLINT,
    category_label TEXT,
    horizon_years SMALLINT,
    index_date DATE,
    reason TEXT,
    model_version TEXT NOT NULL,
    run_id BIGINT NOT NULL,
    PRIMARY KEY (subject_id, outcome),
    CHECK (probability BETWEEN 0 AND 1),
    CHECK ((probability IS NULL) <> (reason IS NULL))
);
CREATE INDEX scores_patient ON nightrounds.scores (patient_id);

CREATE TABLE nightrounds.runs (
    run_id BIGINT GENERATED BY DEFAULT AS IDENTITY,
    model TEXT NOT NULL,
    model_version TEXT NOT NULL,
    status TEXT NOT NULL,
    as_of DATE NOT NULL,
    started_at TIMESTAMP WITH TIME ZONE DEFAULT now() NOT NULL,
    finished_at TIMESTAMP WITH TIME ZONE,
    scored BIGINT DEFAULT '0' NOT NULL,
    not_scored BIGINT DEFAULT '0' NOT NULL,
    unchanged BIGINT DEFAULT '0' NOT NULL,
    withdrawn BIGINT DEFAULT '0' NOT NULL,
    orphans BIGINT DEFAULT '0' NOT NULL,
    error TEXT,
    PRIMARY KEY (run_id),
    CHECK (status IN ('running', 'succeeded', 'failed', 'interrupted')),
    FOREIGN KEY(model_version) REFERENCES nightrounds.model_versions (model_version)
);

INSERT INTO nightrounds.outcomes (outcome, model, subjects) VALUES
    ('hypertension', 'exams', 'patients'),
    ('diabetes', 'exams', 'patients'),
    ('cvd', 'notes', 'notes'),
    ('stroke', 'claims', 'patients');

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
    CASE WHEN factor IN ('age', 'sex') THEN value END AS value,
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
