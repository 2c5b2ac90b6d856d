-- Five roles to grant to logins of your own. Run this as the owner of the Nightrounds schemas,
-- with the right to create roles, and again after each `nightrounds migrate`.
DO $$
DECLARE
    name text;
BEGIN
    FOREACH name IN ARRAY
        ARRAY[
            'nightrounds_job', 'nightrounds_aggregates', 'nightrounds_analyst',
            'nightrounds_clinical', 'nightrounds_holds'
        ]
    LOOP
        IF to_regrole(name) IS NULL THEN
            EXECUTE format('CREATE ROLE %I NOLOGIN', name);
        END IF;
    END LOOP;
END
$$;

-- The job trains and scores. It can read the sources, and cannot change them.
GRANT USAGE ON SCHEMA ehr, nightrounds, reporting TO nightrounds_job;
GRANT SELECT ON ALL TABLES IN SCHEMA ehr, reporting TO nightrounds_job;
GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA nightrounds TO nightrounds_job;
GRANT USAGE ON ALL SEQUENCES IN SCHEMA nightrounds TO nightrounds_job;
-- `forget` erases a patient's holds.
GRANT DELETE ON ehr.holds TO nightrounds_job;
REVOKE UPDATE, DELETE ON nightrounds.activations FROM nightrounds_job;
REVOKE INSERT, UPDATE, DELETE ON nightrounds.alembic_version FROM nightrounds_job;

-- Aggregates only: no row is about one patient.
GRANT USAGE ON SCHEMA reporting TO nightrounds_aggregates, nightrounds_analyst, nightrounds_clinical;
GRANT SELECT ON
    reporting.population_summary, reporting.coverage_summary, reporting.risk_monthly,
    reporting.model_performance, reporting.model_drift, reporting.model_card
TO nightrounds_aggregates, nightrounds_analyst, nightrounds_clinical;

-- So that `sql`, `explain` and `export` can tell that the schema is current.
GRANT USAGE ON SCHEMA nightrounds TO nightrounds_aggregates, nightrounds_analyst, nightrounds_clinical;
GRANT SELECT ON nightrounds.alembic_version
TO nightrounds_aggregates, nightrounds_analyst, nightrounds_clinical;

-- An analyst sees patients' results, and no word of any note.
GRANT SELECT ON
    reporting.current_risk, reporting.not_scored, reporting.score_reasons, reporting.patient_risk,
    reporting.risk_history, reporting.shadow_risk, reporting.risk_changes, reporting.note_scores, reporting.note_factors,
    reporting.patient_factors, reporting.record_scores, reporting.care_gaps, reporting.run_health
TO nightrounds_analyst, nightrounds_clinical;
GRANT SELECT ON reporting.patient_conditions, reporting.outreach
TO nightrounds_analyst, nightrounds_clinical;
GRANT SELECT (
    note_id, patient_id, factor, kind, assertion, subject, time_attribute, start_offset, end_offset,
    value, measure, unit, abnormal, section, model_version, run_id
) ON reporting.note_mentions TO nightrounds_analyst;

-- A clinical reader sees the excerpts too, and no whole note.
GRANT SELECT ON reporting.note_mentions, reporting.note_passages TO nightrounds_clinical;

-- Staff and their tools write holds, and can read or change nothing else.
GRANT USAGE ON SCHEMA ehr, nightrounds TO nightrounds_holds;
GRANT SELECT, INSERT, UPDATE, DELETE ON ehr.holds TO nightrounds_holds;
-- So that `import` can tell that the schema is current.
GRANT SELECT ON nightrounds.alembic_version TO nightrounds_holds;
