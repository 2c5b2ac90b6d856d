-- The first pair of staged rows that share a key and differ. Each row is compared with the
-- first of its key, so that a key repeated a million times costs no more than a million rows.
SELECT first.file_line, other.file_line
FROM (SELECT DISTINCT ON ({key}) * FROM {earlier} ORDER BY {key}, file_line) AS first
JOIN {later} AS other USING ({key})
WHERE ROW({first}) IS DISTINCT FROM ROW({other})
ORDER BY other.file_line
LIMIT 1
