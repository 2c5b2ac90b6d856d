-- Take some subjects out of the current results. Their scores become history.
WITH old AS (
    DELETE FROM nightrounds.scores
    WHERE subject_id = ANY({subjects}) AND outcome = ANY({outcomes})
    RETURNING *
), kept AS (
    INSERT INTO nightrounds.score_history ({columns}) SELECT {columns} FROM old
), unmentioned AS (
    DELETE FROM nightrounds.mentions WHERE {of_notes} AND note_id = ANY({subjects})
), unquoted AS (
    DELETE FROM nightrounds.passages WHERE {of_notes} AND note_id = ANY({subjects})
)
DELETE FROM nightrounds.fingerprints WHERE model = {model} AND subject_id = ANY({subjects})
