-- The columns of a reporting view that this role may read, with their types.
SELECT a.attname, t.typname
FROM pg_class c
JOIN pg_attribute a ON a.attrelid = c.oid
JOIN pg_type t ON t.oid = a.atttypid
WHERE c.relnamespace = 'reporting'::regnamespace
    AND c.relname = :view
    AND has_column_privilege(c.oid, a.attnum, 'SELECT')
ORDER BY a.attnum
