-- Each subject's fingerprint, over {records}: one row of text for every record that it reads.
-- The hashes are summed, since XOR would cancel twins. OFFSET 0 makes each text be built once.
SELECT
    subject_id,
    count(*) || ':' || sum(hashtextextended(record, 0)) AS fingerprint,
    sum(octet_length(record)) AS bytes
FROM ({records} OFFSET 0) AS records
GROUP BY subject_id
HAVING bool_or(is_subject)
