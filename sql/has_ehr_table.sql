-- Whether the source database has this table or view in a schema ehr that is open to this role.
SELECT EXISTS (
    SELECT FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname = 'ehr' AND c.relname = :name AND has_schema_privilege(n.oid, 'USAGE')
)
