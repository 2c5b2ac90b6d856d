ALTER TABLE nightrounds.runs ALTER model_version DROP NOT NULL, ADD definitions TEXT;

CREATE TABLE nightrounds.conditions (
    patient_id TEXT NOT NULL,
    condition TEXT NOT NULL,
    status TEXT NOT NULL,
    since DATE NOT NULL,
    evidence TEXT NOT NULL,
    in_exams BOOLEAN NOT NULL,
    in_problem_list BOOLEAN NOT NULL,
    in_claims BOOLEAN NOT NULL,
    in_drugs BOOLEAN NOT NULL,
    in_notes BOOLEAN NOT NULL,
    PRIMARY KEY (patient_id, condition)
);
CREATE INDEX conditions_palliative ON nightrounds.conditions (patient_id)
WHERE condition = 'palliative_care';

CREATE TABLE nightrounds.gaps (
    patient_id TEXT NOT NULL,
    gap TEXT NOT NULL,
    condition TEXT NOT NULL,
    evidence TEXT NOT NULL,
    evidence_date DATE NOT NULL,
    note_id TEXT,
    guideline TEXT,
    priority SMALLINT,
    opens_on DATE,
    closes_on DATE NOT NULL,
    PRIMARY KEY (patient_id, gap, condition)
);

CREATE TABLE nightrounds.attendance (
    patient_id TEXT PRIMARY KEY,
    last_contact DATE,
    covered_until DATE
);

CREATE TABLE nightrounds.coverage_cutoff (day DATE NOT NULL);

CREATE TABLE ehr.holds (
    patient_id TEXT NOT NULL,
    start_date DATE NOT NULL CHECK (start_date BETWEEN '0001-01-01' AND '9999-12-31'),
    end_date DATE CHECK (end_date BETWEEN '0001-01-01' AND '9999-12-31'),
    outcome TEXT,
    reason TEXT,
    PRIMARY KEY (patient_id, start_date)
);

-- The gaps were worked out from facts beside the scores. They stand until the next run.
INSERT INTO nightrounds.gaps
    (patient_id, gap, condition, evidence, evidence_date, note_id, priority, closes_on)
SELECT
    noted.patient_id,
    'in notes, never coded',
    condition,
    'Stated in the latest note that speaks of it.',
    (noted.facts -> condition ->> 'record_date')::date,
    noted.facts -> condition ->> 'record_id',
    6,
    date '9999-12-31'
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
    NULL,
    3,
    date '9999-12-31'
FROM nightrounds.scores
WHERE outcome IN ('hypertension', 'diabetes') AND facts ? 'exams_in_range';

INSERT INTO nightrounds.attendance (patient_id, last_contact)
SELECT
    patient_id,
    max(CASE outcome WHEN 'stroke' THEN (facts ->> 'last_visit')::date ELSE index_date END)
FROM nightrounds.scores
WHERE outcome IN ('stroke', 'hypertension')
GROUP BY patient_id;

CREATE INDEX patients_clinician ON ehr.patients (clinician);
CREATE INDEX roster_clinician ON nightrounds.roster (clinician);

-- A patient's mentions lie together, so ANALYZE finds far too few patients. Each batch would then
-- read every note's score to date its statements.
ALTER TABLE nightrounds.mentions ALTER COLUMN patient_id SET (n_distinct = -0.03);
