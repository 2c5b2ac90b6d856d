-- The setting of each visit concept that we know, or that lies under one that we know.
WITH known (concept_id, setting) AS (VALUES
    -- Inpatient; emergency and inpatient; inpatient hospital; intensive, critical and cardiac care.
    (9201, 'inpatient'), (262, 'inpatient'), (8717, 'inpatient'),
    (32037, 'inpatient'), (581379, 'inpatient'), (581383, 'inpatient'),
    -- An emergency visit, and a hospital's emergency room.
    (9203, 'emergency'), (8870, 'emergency'),
    -- Outpatient; outpatient hospital; office; telehealth.
    (9202, 'outpatient'), (8756, 'outpatient'), (581477, 'outpatient'), (5083, 'outpatient'),
    (581458, 'pharmacy')
)
SELECT DISTINCT ON (concept_id) concept_id, setting
FROM (
    SELECT concept_id, setting, 0 AS levels FROM known
    UNION ALL
    SELECT a.descendant_concept_id, known.setting, a.min_levels_of_separation
    FROM known JOIN {concept_ancestor} a ON a.ancestor_concept_id = known.concept_id
) found
ORDER BY concept_id, levels, setting <> 'inpatient', setting
