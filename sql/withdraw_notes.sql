-- Remove some notes' results, and give the patients whom they belonged to.
WITH unmentioned AS (
    DELETE FROM nightrounds.mentions WHERE note_id = ANY({notes})
), unquoted AS (
    DELETE FROM nightrounds.passages WHERE note_id = ANY({notes})
)
DELETE FROM nightrounds.note_scores WHERE note_id = ANY({notes}) RETURNING patient_id
