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
    c.facts -> 'smoking' ->> 'value' AS smoking_status,
    (
        SELECT jsonb_object_agg(
            o.outcome,
            jsonb_build_object('probability', o.probability, 'category', o.category, 'expired', o.expired)
        )::text
        FROM nightrounds.current_scores o
        WHERE o.patient_id = p.patient_id AND o.probability IS NOT NULL AND NOT p.deceased
            AND o.outcome NOT IN ('hypertension', 'diabetes', 'stroke', 'cvd')
    ) AS site_outcomes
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

-- Of a patient's scored records, the one that sql/roll_up.sql would choose.
CREATE VIEW reporting.shadow_risk AS
SELECT DISTINCT ON (s.patient_id, s.outcome, s.model_version)
    s.score_id,
    s.patient_id,
    s.outcome,
    s.probability,
    CASE WHEN NOT e.expired THEN s.category END AS category,
    CASE WHEN e.expired THEN 'expired' ELSE s.category_label END AS category_label,
    s.horizon_years,
    s.index_date,
    e.expired,
    s.flags,
    CASE WHEN o.subjects = 'notes' THEN s.subject_id END AS note_id,
    s.scored_at,
    s.model_version,
    s.model_version LIKE '%-synthetic' AS synthetic,
    s.run_id
FROM nightrounds.shadow_scores s
JOIN nightrounds.shadows USING (model_version)
JOIN nightrounds.people p USING (patient_id)
LEFT JOIN nightrounds.outcomes o USING (outcome),
    nightrounds.expired(s.index_date, s.horizon_years) AS e (expired)
WHERE NOT p.deceased
ORDER BY
    s.patient_id,
    s.outcome,
    s.model_version,
    CASE WHEN s.horizon_years IS NOT NULL THEN s.index_date END DESC NULLS LAST,
    round(s.probability::numeric, 5) DESC,
    s.index_date DESC,
    s.subject_id;

COMMENT ON VIEW reporting.shadow_risk IS
    'One row per patient, outcome and version on a silent trial. Nobody should be called on these.';
