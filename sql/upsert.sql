-- Move a staged file into its source table. Columns that the file lacks keep their values,
-- and a row that would not change is not written.
WITH incoming AS (
    SELECT DISTINCT ON ({key}) {columns} FROM {staged} ORDER BY {key}
), written AS (
    INSERT INTO {table} AS stored ({columns})
    SELECT {columns} FROM incoming
    ON CONFLICT ({key}) DO UPDATE SET ({columns}) = ROW({new})
    WHERE ROW({old}) IS DISTINCT FROM ROW({new})
    RETURNING xmax = 0 AS added
)
SELECT
    count(*) FILTER (WHERE added),
    count(*) FILTER (WHERE NOT added),
    (SELECT count(*) FROM incoming) - count(*)
FROM written
