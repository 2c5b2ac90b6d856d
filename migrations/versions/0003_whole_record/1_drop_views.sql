-- The parts that follow change tables under the views, and the last part makes the views anew.
-- A view's grants go with it, so they are kept here until then.
CREATE TEMPORARY TABLE kept_grants AS
SELECT c.oid AS old_view, format('%s.%I', c.relnamespace::regnamespace, c.relname) AS relation,
    granted.column_name, a.grantee, a.is_grantable
FROM pg_class c,
    LATERAL (
        SELECT NULL::name, c.relacl
        UNION ALL
        SELECT attname, attacl FROM pg_attribute WHERE attrelid = c.oid AND NOT attisdropped
    ) AS granted (column_name, acl),
    aclexplode(granted.acl) AS a
WHERE c.relnamespace IN ('nightrounds'::regnamespace, 'reporting'::regnamespace)
    AND c.relkind = 'v' AND a.privilege_type = 'SELECT';

-- With no CASCADE, a site's own view that stands on one of these stops the upgrade, and is not lost.
DROP VIEW
    reporting.care_gaps, reporting.coverage_summary, reporting.current_risk, reporting.model_card,
    reporting.model_drift, reporting.model_performance, reporting.not_scored, reporting.note_factors,
    reporting.note_mentions, reporting.note_passages, reporting.note_scores, reporting.patient_factors,
    reporting.patient_risk, reporting.population_summary, reporting.risk_changes,
    reporting.risk_history, reporting.risk_monthly, reporting.run_health, reporting.score_reasons,
    nightrounds.patients, nightrounds.people, nightrounds.stated_factors, nightrounds.waiting;

DROP FUNCTION nightrounds.expired, nightrounds.shown;
