-- Make the roster what pg_temp.fresh is, writing only the rows that differ.
WITH gone AS (
    DELETE FROM nightrounds.roster r
    WHERE NOT EXISTS (SELECT FROM pg_temp.fresh f WHERE f.patient_id = r.patient_id)
)
INSERT INTO nightrounds.roster AS stored
SELECT * FROM pg_temp.fresh EXCEPT SELECT * FROM nightrounds.roster
ON CONFLICT (patient_id) DO UPDATE SET ({columns}) = ROW({new})
