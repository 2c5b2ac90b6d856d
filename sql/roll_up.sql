-- Some patients' scores, from the scores of their records.
--
-- For present disease the highest record counts, since a phone note after an infarction must not
-- clear it. For a forecast the latest counts, since an older one was made on less and may have
-- expired. Of each fact, the latest record that affirms it counts, or else the latest that gives it:
-- a later "denies" undoes no chronic disease, and makes a smoker a former one.
WITH records AS MATERIALIZED (
    SELECT *
    FROM nightrounds.record_scores
    WHERE patient_id = ANY(:patients) AND outcome = ANY(:outcomes)
), chosen AS (
    SELECT DISTINCT ON (patient_id, outcome) *
    FROM records
    ORDER BY
        patient_id,
        outcome,
        CASE WHEN outcome = ANY(:forecasts) THEN index_date END DESC NULLS LAST,
        round(probability::numeric, 5) DESC NULLS LAST,
        index_date DESC,
        record_id
), latest_facts AS (
    SELECT DISTINCT ON (f.patient_id, f.outcome, f.name)
        f.patient_id, f.outcome, f.name, f.status, f.record_id, r.index_date,
        CASE
            WHEN (f.name, f.status) = ('smoking', 'present')
                AND r.index_date < max(r.index_date) FILTER (WHERE f.status = 'absent') OVER fact
            THEN 'former'
            ELSE f.value
        END AS value
    FROM nightrounds.record_facts f
    JOIN records r USING (record_id, outcome)
    WHERE f.patient_id = ANY(:patients) AND f.outcome = ANY(:outcomes)
    WINDOW fact AS (PARTITION BY f.patient_id, f.outcome, f.name)
    ORDER BY
        f.patient_id, f.outcome, f.name, f.status <> 'present', r.index_date DESC, f.record_id DESC
), facts AS (
    -- Each is a STATED of scoring/contract/facts.py.
    SELECT
        patient_id,
        outcome,
        jsonb_object_agg(name, jsonb_build_object(
            'status', status, 'value', value, 'record_id', record_id, 'record_date', index_date
        )) AS facts
    FROM latest_facts
    GROUP BY patient_id, outcome
)
SELECT *
FROM chosen
LEFT JOIN facts USING (patient_id, outcome)
