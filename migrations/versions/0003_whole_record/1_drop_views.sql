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

-- A site's own view on one of ours gets an empty definition until ours are back. It is never
-- dropped, so it keeps its owner, grants and comments, and whatever stands on it in turn.
CREATE TEMPORARY TABLE kept_views AS
WITH ours AS (
    SELECT unnest('{
        reporting.care_gaps, reporting.coverage_summary, reporting.current_risk, reporting.model_card,
        reporting.model_drift, reporting.model_performance, reporting.not_scored,
        reporting.note_factors, reporting.note_mentions, reporting.note_passages,
        reporting.note_scores, reporting.patient_factors, reporting.patient_risk,
        reporting.population_summary, reporting.risk_changes, reporting.risk_history,
        reporting.risk_monthly, reporting.run_health, reporting.score_reasons, nightrounds.patients,
        nightrounds.people, nightrounds.stated_factors, nightrounds.waiting
    }'::regclass[]) AS oid
)
SELECT
    c.oid::regclass AS view,
    coalesce('WITH (' || array_to_string(c.reloptions, ', ') || ')', '') AS options,
    pg_get_viewdef(c.oid) AS definition
FROM pg_class c
WHERE c.relkind = 'v' AND c.oid NOT IN (SELECT oid FROM ours) AND pg_has_role(c.relowner, 'USAGE')
    AND c.oid IN (
        SELECT r.ev_class
        FROM pg_depend d
        JOIN pg_rewrite r ON (d.classid, d.objid) = ('pg_rewrite'::regclass, r.oid)
        WHERE d.refclassid = 'pg_class'::regclass AND d.refobjid IN (SELECT oid FROM ours)
    );

DO $$
DECLARE
    kept record;
BEGIN
    FOR kept IN
        SELECT view, string_agg(
            format(
                'NULL::%s %s AS %I',
                format_type(atttypid, atttypmod),
                'COLLATE ' || nullif(attcollation, 0)::regcollation,
                attname
            ),
            ', ' ORDER BY attnum
        ) AS columns
        FROM kept_views
        JOIN pg_attribute ON attrelid = view AND attnum > 0
        GROUP BY view
    LOOP
        EXECUTE format('CREATE OR REPLACE VIEW %s AS SELECT %s', kept.view, kept.columns);
    END LOOP;
END
$$;

-- With no CASCADE, anything else that stands on these stops the upgrade, and is not lost.
DROP VIEW
    reporting.care_gaps, reporting.coverage_summary, reporting.current_risk, reporting.model_card,
    reporting.model_drift, reporting.model_performance, reporting.not_scored, reporting.note_factors,
    reporting.note_mentions, reporting.note_passages, reporting.note_scores, reporting.patient_factors,
    reporting.patient_risk, reporting.population_summary, reporting.risk_changes,
    reporting.risk_history, reporting.risk_monthly, reporting.run_health, reporting.score_reasons,
    nightrounds.patients, nightrounds.people, nightrounds.stated_factors, nightrounds.waiting;

DROP FUNCTION nightrounds.expired, nightrounds.shown;
