-- Some patients' scores from their notes' scores. The highest note counts, since a phone note
-- after an infarction must not clear it. The facts are each factor's latest status.
WITH notes AS MATERIALIZED (
    SELECT * FROM nightrounds.note_scores WHERE patient_id = ANY({patients})
), latest AS (
    SELECT DISTINCT ON (f.patient_id, f.factor)
        f.patient_id, f.factor, jsonb_build_array(f.status, f.value, f.note_id, n.index_date) AS said
    FROM nightrounds.stated_factors f JOIN notes n USING (note_id)
    WHERE f.patient_id = ANY({patients})
    ORDER BY f.patient_id, f.factor, n.index_date DESC, f.note_id DESC
)
SELECT {columns}
FROM (
    SELECT DISTINCT ON (patient_id, outcome) *
    FROM notes
    ORDER BY patient_id, outcome, round(probability::numeric, 5) DESC NULLS LAST, index_date DESC, note_id
) AS highest
LEFT JOIN (
    SELECT patient_id, jsonb_object_agg(factor, said) AS facts FROM latest GROUP BY patient_id
) AS factors USING (patient_id)
