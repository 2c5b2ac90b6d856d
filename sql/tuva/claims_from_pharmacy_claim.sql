-- A pharmacy claim may have the id of a medical one, so ours says which it is.
SELECT
    coalesce(nullif(data_source, '') || '/', '') || 'rx/' || claim_id AS claim_id,
    coalesce(claim_line_number, 1) AS line_number,
    patient_id,
    'pharmacy' AS setting,
    coalesce(dispensing_date, paid_date) AS start_date,
    NULL::date AS end_date,
    paid_amount,
    CASE WHEN paid_amount < 0 THEN 'reversed' ELSE 'paid' END AS status,
    NULL::text AS diagnosis_system,
    NULL::text[] AS diagnosis_codes,
    'ndc' AS drug_system,
    ndc_code AS drug_codes,
    false AS repeats_total
FROM {rows} p
