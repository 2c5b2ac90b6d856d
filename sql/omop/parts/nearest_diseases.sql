-- For each SNOMED condition, the closest of the `listed` codes: itself, or else an ancestor.
WITH ours AS (
    SELECT c.concept_id, c.concept_code
    FROM listed JOIN {concept} c ON c.vocabulary_id = 'SNOMED' AND c.concept_code = listed.code
)
SELECT DISTINCT ON (concept_id) concept_id, concept_code, levels
FROM (
    SELECT concept_id, concept_code, 0 AS levels FROM ours
    UNION ALL
    SELECT a.descendant_concept_id, ours.concept_code, a.min_levels_of_separation
    FROM ours JOIN {concept_ancestor} a ON a.ancestor_concept_id = ours.concept_id
) found
ORDER BY concept_id, levels, concept_code
