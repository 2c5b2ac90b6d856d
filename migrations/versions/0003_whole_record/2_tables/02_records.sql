-- The scores of notes become the scores of any model's records.
ALTER TABLE nightrounds.note_scores RENAME TO record_scores;
ALTER TABLE nightrounds.record_scores RENAME note_id TO record_id;
ALTER TABLE nightrounds.record_scores
    DROP CONSTRAINT note_scores_pkey,
    ADD PRIMARY KEY (record_id, outcome);
ALTER INDEX nightrounds.note_scores_patient RENAME TO record_scores_patient;

ALTER TABLE nightrounds.scores RENAME note_id TO record_id;
ALTER TABLE nightrounds.score_history RENAME note_id TO record_id;

-- What the notes state of each factor was a list of four values. They get their names.
UPDATE nightrounds.scores
SET facts = (
    SELECT jsonb_object_agg(key, jsonb_build_object(
        'status', value -> 0, 'value', value -> 1, 'record_id', value -> 2, 'record_date', value -> 3
    ))
    FROM jsonb_each(facts)
)
WHERE outcome = 'cvd' AND facts <> '{}';
