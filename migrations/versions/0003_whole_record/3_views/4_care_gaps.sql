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
