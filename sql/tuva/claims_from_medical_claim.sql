-- A claim's id is unique only within its data source, so ours has both.
SELECT
    coalesce(nullif(data_source, '') || '/', '') || claim_id AS claim_id,
    coalesce(claim_line_number, 1) AS line_number,
    patient_id,
    CASE WHEN bill_type IS NOT NULL THEN coalesce(by_bill.setting, 'other')
        ELSE coalesce(by_place.setting, 'other') END AS setting,
    coalesce(claim_start_date, claim_line_start_date, admission_date) AS start_date,
    coalesce(claim_end_date, claim_line_end_date, discharge_date) AS end_date,
    CASE WHEN repeats_total THEN 0 WHEN is_void THEN -abs(paid_amount) ELSE paid_amount END
        AS paid_amount,
    CASE WHEN is_void THEN 'reversed' ELSE 'paid' END AS status,
    replace(lower(diagnosis_code_type), '-', '') AS diagnosis_system,
    diagnosis_codes,
    NULL::text AS drug_system,
    NULL::text[] AS drug_codes,
    repeats_total
FROM (
    SELECT
        *,
        -- A type of bill that ends in 8 cancels the claim.
        coalesce(right(bill_type, 1) = '8' AND length(bill_type) = 3 OR paid_amount < 0, false)
            AS is_void,
        -- A facility is paid for the whole claim, and some feeds copy that total to every line.
        -- One amount on lines for different services, or on lines with no day of their own, is that.
        coalesce(
            (bill_type IS NOT NULL OR lower(claim_type) = 'institutional')
            AND paid_amount <> 0
            AND claim_line_number > min(claim_line_number) OVER claim
            AND every(paid_amount IS NOT NULL) OVER claim
            AND min(paid_amount) OVER claim = max(paid_amount) OVER claim
            AND (
                min(service) OVER claim <> max(service) OVER claim
                OR count(claim_line_start_date) OVER claim = 0
            ),
            false
        ) AS repeats_total
    FROM (
        SELECT
            *,
            -- A spreadsheet drops the zero of 0111 and of 02, and pandas writes 111.0.
            nullif(ltrim(split_part(bill_type_code, '.', 1), '0'), '') AS bill_type,
            lpad(split_part(place_of_service_code, '.', 1), 2, '0') AS place,
            concat(revenue_center_code, ' ', hcpcs_code) AS service
        FROM {rows} m
    ) coded
    WINDOW claim AS (PARTITION BY patient_id, data_source, claim_id)
) lines
LEFT JOIN ({bill_types}) by_bill (code, setting) ON by_bill.code = left(bill_type, 2)
LEFT JOIN ({places}) by_place (code, setting) ON by_place.code = place
