-- A site's own views get their definitions back.
DO $$
DECLARE
    kept record;
BEGIN
    FOR kept IN SELECT * FROM kept_views LOOP
        EXECUTE format('CREATE OR REPLACE VIEW %s %s AS %s', kept.view, kept.options, kept.definition);
    END LOOP;
EXCEPTION WHEN syntax_error_or_access_rule_violation THEN
    RAISE dependent_objects_still_exist
    USING DETAIL = format('view %s no longer fits ours: %s', kept.view, SQLERRM);
END
$$;

DROP TABLE kept_views;
