-- Whoever could read a view can read it again. The two new ones go to those who can read all of
-- what they show.
DO $$
DECLARE
    kept record;
BEGIN
    FOR kept IN
        SELECT relation, column_name, grantee, is_grantable
        FROM kept_grants
        WHERE NOT EXISTS (SELECT FROM pg_class WHERE oid = old_view)
        UNION ALL
        SELECT relation, NULL, a.grantee, false
        FROM unnest(ARRAY['nightrounds.current_scores', 'nightrounds.all_scores']) AS relation,
            pg_class c,
            aclexplode(c.relacl) AS a
        WHERE c.oid IN ('nightrounds.scores'::regclass, 'nightrounds.score_history'::regclass)
            AND a.privilege_type = 'SELECT'
        GROUP BY relation, a.grantee
        HAVING count(DISTINCT c.oid) = 2
    LOOP
        EXECUTE format(
            'GRANT SELECT %s ON %s TO %s %s',
            '(' || quote_ident(kept.column_name) || ')',
            kept.relation,
            CASE WHEN kept.grantee = 0 THEN 'PUBLIC' ELSE kept.grantee::regrole::text END,
            CASE WHEN kept.is_grantable THEN 'WITH GRANT OPTION' END
        );
    END LOOP;
END
$$;

DROP TABLE kept_grants;
