-- The patient record, which each run keeps with no model, and the list to act on.

CREATE VIEW reporting.patient_conditions AS
SELECT
    c.patient_id, c.condition, c.status, c.since, c.evidence,
    c.in_exams, c.in_problem_list, c.in_claims, c.in_drugs, c.in_notes
FROM nightrounds.conditions c
JOIN nightrounds.patients p USING (patient_id);

COMMENT ON VIEW reporting.patient_conditions IS
    'One row per patient and condition that is established or suspected, with its evidence.';

CREATE VIEW nightrounds.open_gaps AS
SELECT *
FROM nightrounds.gaps
WHERE current_date <= closes_on AND (opens_on IS NULL OR opens_on < current_date);

-- A forecast in one of its two highest categories. An expired score has no category.
CREATE VIEW nightrounds.high_risks AS
SELECT
    s.patient_id,
    s.outcome,
    s.probability,
    s.category,
    s.category_label,
    s.horizon_years,
    s.index_date,
    s.flags,
    s.model_version,
    a.last_contact,
    coalesce(a.last_contact < current_date - interval '1 year', true) AS overdue
FROM nightrounds.current_scores s
LEFT JOIN nightrounds.attendance a USING (patient_id)
WHERE s.stored_category >= 4 AND s.horizon_years IS NOT NULL AND NOT s.expired;

CREATE VIEW reporting.care_gaps AS
SELECT
    g.patient_id, g.gap, g.condition, g.evidence, g.evidence_date, g.note_id, p.clinic, p.clinician,
    g.guideline
FROM (
    SELECT patient_id, gap, condition, evidence, evidence_date, note_id, guideline
    FROM nightrounds.open_gaps
    UNION ALL
    SELECT
        patient_id,
        'high risk, no recent visit',
        outcome,
        format('Risk is %s, and there has been no visit for a year.', category_label),
        last_contact,
        NULL,
        NULL
    FROM nightrounds.high_risks
    WHERE outcome = 'stroke' AND overdue
) AS g
JOIN nightrounds.people p USING (patient_id)
WHERE NOT p.deceased;

COMMENT ON VIEW reporting.care_gaps IS
    'One row per living patient, kind of gap and condition. Call patients from outreach, not from here.';

-- A hold names an outcome in any case, with spaces or without. One that names none of ours, as by
-- a slip of the pen, holds everything: a patient who declined must not be called.
CREATE VIEW nightrounds.holds_in_force AS
SELECT
    h.patient_id,
    CASE
        WHEN named = ANY(ARRAY(SELECT outcome FROM nightrounds.outcomes))
            OR named IN ('atrial_fibrillation', 'ckd', 'dyslipidemia', 'obesity', 'sleep_apnea')
        THEN named
    END AS outcome
FROM ehr.holds h, replace(lower(btrim(h.outcome)), ' ', '_') AS named
WHERE h.start_date <= current_date AND (h.end_date IS NULL OR current_date <= h.end_date);

-- Each OFFSET 0 has the patients looked up one by one. For one clinician's list, the planner would
-- otherwise go through everyone's risks, coverage and holds.
CREATE VIEW reporting.outreach AS
SELECT
    p.patient_id, p.clinic, p.clinician, t.outcome,
    -- A date this recent is no placeholder, so the caller should know of it.
    CASE WHEN p.false_death_date > '1970-01-01'
        THEN t.why || ' Check first: the record has a date of death, with care long after it.'
        ELSE t.why
    END AS why,
    t.priority, t.kind, t.probability, t.evidence_date
FROM nightrounds.people p, LATERAL (
    SELECT
        patient_id,
        condition AS outcome,
        evidence AS why,
        priority::integer,
        gap AS kind,
        NULL::float8 AS probability,
        evidence_date
    FROM nightrounds.open_gaps
    WHERE patient_id = p.patient_id AND priority IS NOT NULL
    UNION ALL
    SELECT
        patient_id,
        outcome,
        concat_ws(
            ' ',
            format(
                'Risk of %s is %s: %s%% within %s %s of %s.',
                replace(outcome, '_', ' '),
                category_label,
                round(100 * probability::numeric, 1),
                horizon_years,
                CASE horizon_years WHEN 1 THEN 'year' ELSE 'years' END,
                to_char(index_date, 'YYYY-MM-DD')
            ),
            CASE WHEN overdue THEN 'There has been no visit for a year.' END,
            'Bear in mind: ' || flags || '.',
            CASE WHEN model_version LIKE '%-synthetic' THEN 'The model is the demo''s.' END
        ),
        CASE category WHEN 4 THEN 5 ELSE 4 END,
        'high risk',
        probability,
        index_date
    FROM nightrounds.high_risks
    WHERE patient_id = p.patient_id
    OFFSET 0
) AS t
WHERE NOT p.deceased
    -- Until the record has been kept once, nobody is known to be in hospice or to have left.
    AND EXISTS (SELECT FROM nightrounds.runs WHERE model = 'record' AND status = 'succeeded')
    AND NOT EXISTS (
        SELECT FROM nightrounds.conditions c
        WHERE (c.patient_id, c.condition) = (p.patient_id, 'palliative_care')
    )
    AND NOT EXISTS (
        SELECT FROM nightrounds.attendance a
        WHERE a.patient_id = t.patient_id
            AND a.covered_until < least(current_date, (SELECT day FROM nightrounds.coverage_cutoff))
        OFFSET 0
    )
    AND NOT EXISTS (
        SELECT FROM nightrounds.holds_in_force h
        WHERE h.patient_id = t.patient_id AND coalesce(h.outcome, t.outcome) = t.outcome
        OFFSET 0
    )
ORDER BY t.priority, t.probability DESC NULLS LAST, t.evidence_date DESC, p.patient_id, t.outcome;

COMMENT ON VIEW reporting.outreach IS
    'One row per patient and thing to act on, the most urgent first: care gaps and high risks. It '
    'leaves out the dead, expired scores, ended coverage, hospice or palliative care, and holds.';
