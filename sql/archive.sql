-- Remove some current scores. They become history, but for those that are about to be put back.
WITH gone AS (
    DELETE FROM nightrounds.scores WHERE {theirs} RETURNING *
)
INSERT INTO nightrounds.score_history ({columns})
SELECT {columns} FROM gone WHERE probability IS NOT NULL AND score_id::text <> ALL({kept})
