-- The tables and views that this transaction has touched, as far as we may lock them ourselves.
-- Locking a view locks what it reads.
SELECT DISTINCT c.oid::regclass::text
FROM pg_locks l
JOIN pg_class c ON c.oid = l.relation
JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE l.pid = pg_backend_pid()
    AND c.relkind IN ('r', 'p', 'v')
    AND NOT c.relispartition
    AND n.nspname <> 'pg_catalog'
    AND has_schema_privilege(n.oid, 'USAGE')
    AND has_table_privilege(c.oid, 'SELECT')
ORDER BY 1
