-- Make pg_temp.incoming the current scores of some patients. What it replaces becomes history,
-- unless it says the same: then the score keeps its id and the time since which it has held.
WITH old AS (
    DELETE FROM nightrounds.scores
    WHERE patient_id = ANY({patients}) AND outcome = ANY({outcomes})
    RETURNING *
), paired AS MATERIALIZED (
    SELECT old, new, coalesce(
        abs(old.probability - new.probability) < 1e-6
        AND (old.category, old.index_date, old.model_version, coalesce(old.note_id, ''))
            = (new.category, new.index_date, new.model_version, coalesce(new.note_id, '')),
        false
    ) AS same
    FROM old FULL JOIN pg_temp.incoming new USING (patient_id, outcome)
), kept AS (
    INSERT INTO nightrounds.score_history ({history_columns})
    SELECT {old_values} FROM paired WHERE NOT same AND (old).probability IS NOT NULL
)
INSERT INTO nightrounds.scores (
    {columns}, score_id, scored_at, previous_category, previous_probability, cause
)
SELECT
    {new_values},
    CASE WHEN same THEN (old).score_id ELSE nextval('nightrounds.scores_score_id_seq') END,
    CASE WHEN same THEN (old).scored_at ELSE now() END,
    CASE WHEN same THEN (old).previous_category ELSE (old).category END,
    CASE WHEN same THEN (old).previous_probability ELSE (old).probability END,
    CASE
        WHEN same THEN (old).cause
        WHEN (old).probability IS NULL THEN 'first score'
        WHEN (old).model_version = (new).model_version THEN 'records'
        WHEN (old).index_date = (new).index_date THEN 'model'
        ELSE 'records and model'
    END
FROM paired
WHERE (new).outcome IS NOT NULL
