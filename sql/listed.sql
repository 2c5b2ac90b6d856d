-- One source's records, summed by subject for changes.sql.
SELECT
    {key} AS subject_id,
    min({owner}) AS patient_id,
    bool_or({is_subject}) AS is_subject,
    sum({hash}) AS fingerprint,
    count(*) AS records,
    sum({bytes}) AS characters,
    {counted} * count(*) AS own_records
{rows}
GROUP BY 1
