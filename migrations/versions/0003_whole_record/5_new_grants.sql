-- Each of these new tables and views goes to whoever may read all the older ones that show the same.
DO $$
DECLARE
    due record;
BEGIN
    FOR due IN
        SELECT new_view, a.grantee
        FROM (VALUES
            ('ehr.conditions', ARRAY['ehr.claims', 'ehr.visits']),
            ('ehr.medications', ARRAY['ehr.claims', 'ehr.visits']),
            ('ehr.observations', ARRAY['ehr.claims', 'ehr.visits']),
            ('ehr.observation_map', ARRAY['ehr.drug_map']),
            ('nightrounds.record_facts', ARRAY['nightrounds.stated_factors']),
            ('nightrounds.statements', ARRAY['nightrounds.mentions']),
            ('reporting.outreach', ARRAY['reporting.care_gaps', 'reporting.current_risk']),
            ('reporting.patient_conditions', ARRAY['reporting.care_gaps', 'reporting.not_scored']),
            ('reporting.shadow_risk', ARRAY['reporting.current_risk']),
            ('reporting.record_scores', ARRAY['reporting.note_scores', 'reporting.current_risk'])
        ) AS views (new_view, older_views)
        JOIN pg_class c ON c.oid = ANY(older_views::regclass[]),
            aclexplode(c.relacl) AS a
        WHERE a.privilege_type = 'SELECT'
        GROUP BY new_view, older_views, a.grantee
        HAVING count(DISTINCT c.oid) = cardinality(older_views)
    LOOP
        EXECUTE format(
            'GRANT SELECT ON %s TO %s',
            due.new_view,
            CASE WHEN due.grantee = 0 THEN 'PUBLIC' ELSE due.grantee::regrole::text END
        );
    END LOOP;
END
$$;
