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
    'One row per patient and factor: the latest note that affirms it, or else the latest that speaks of it.';
