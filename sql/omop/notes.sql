SELECT note_id, person_id AS patient_id, note_date, note_title AS note_type, note_text AS text
FROM {note} n
