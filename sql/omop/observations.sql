-- The results and answers that we understand, from `measurement` and `observation` alike, and
-- those that were mapped to no concept, under the site's own code.
WITH settings AS MATERIALIZED ({care_settings}
), known AS MATERIALIZED (
    SELECT c.concept_id, listed.code_system, listed.code
    FROM ({result_codes}) listed (code_system, code)
    JOIN {concept} c ON c.concept_code = listed.code AND c.vocabulary_id = upper(listed.code_system)
), tobacco AS MATERIALIZED (
    -- The vocabulary's own concepts, and what each says as a finding and as a "history of".
    WITH kinds (concept_id, now, past) AS (
        VALUES (903653, 'never', 'never'), (903651, 'non_smoker', 'former'),
            (903654, 'current', 'former'), (903657, 'current', 'former')
        UNION ALL
        -- The degrees of cigarette smoking.
        SELECT descendant_concept_id, 'current', 'former' FROM {concept_ancestor} a
        WHERE ancestor_concept_id = 903657
        UNION ALL
        -- Pipes, cigars and hookahs.
        SELECT concept_id, 'current', 'former' FROM {concept} c
        WHERE vocabulary_id = 'OMOP Extension'
            AND concept_code IN ('OMOP5181845', 'OMOP5181846', 'OMOP5181847')
    )
    SELECT DISTINCT * FROM kinds
), drinking (code, words) AS (VALUES
    -- LOINC's answers to 68518-0, how often one drinks.
    ('LA6270-8', 'never'), ('LA18926-8', 'occasional'), ('LA18927-6', 'occasional'),
    ('LA18928-4', 'weekly'), ('LA18929-2', 'daily')
), facts AS NOT MATERIALIZED (
    SELECT
        'measurement' AS origin, measurement_id AS id, person_id, measurement_date AS day,
        visit_occurrence_id, measurement_concept_id AS concept_id,
        measurement_source_concept_id AS source_concept_id, measurement_source_value AS source_code,
        CASE operator_concept_id WHEN 4171756 THEN '<' WHEN 4171754 THEN '<='
            WHEN 4172704 THEN '>' WHEN 4171755 THEN '>=' END AS comparator,
        value_as_number::numeric AS number, value_as_concept_id AS answer_id,
        value_source_value::text AS words, unit_concept_id, unit_source_value, false AS affirmed
    FROM {measurement} m
    UNION ALL
    SELECT
        'observation', observation_id, person_id, observation_date,
        visit_occurrence_id, observation_concept_id,
        observation_source_concept_id, observation_source_value,
        NULL, value_as_number::numeric, value_as_concept_id,
        coalesce(value_as_string, value_source_value)::text, unit_concept_id, unit_source_value,
        {is_affirmed}
    FROM {observation} o
)
SELECT
    f.origin || ' ' || f.id AS observation_id,
    f.person_id AS patient_id,
    f.day AS observation_date,
    coalesce(standard.code_system, source.code_system) AS code_system,
    CASE
        WHEN said.smoking IS NOT NULL THEN 'smoking'
        WHEN said.code = '68518-0' THEN 'drinking'
        WHEN said.code = '68516-4' THEN 'exercise'
        ELSE coalesce(said.code, f.source_code)
    END AS code,
    CASE
        WHEN said.smoking IS NOT NULL THEN said.smoking
        WHEN said.code = '68518-0' THEN coalesce(drinking.words, answer.concept_name)
        -- Days of exercise in a week.
        WHEN said.code = '68516-4' THEN CASE
            WHEN f.number >= 5 THEN 'daily' WHEN f.number >= 1 THEN 'weekly'
            WHEN f.number > 0 THEN 'occasional' WHEN f.number = 0 THEN 'never' END
        WHEN f.number IS NOT NULL THEN concat(f.comparator, f.number)
        WHEN answer.concept_code IN ({smoking_answers}) THEN answer.concept_code
        -- A concept such as "high" may stand beside a result that is only in words, as ">300" is.
        WHEN f.words ~ '[0-9]' AND f.origin = 'measurement' THEN f.words
        ELSE coalesce(nullif(answer.concept_name, ''), answer.concept_code, f.words)
    END AS value,
    coalesce(unit.concept_code, f.unit_source_value) AS unit,
    CASE WHEN v.visit_occurrence_id IS NOT NULL
        THEN coalesce(nullif(settings.setting, 'pharmacy'), 'other') END AS setting,
    f.origin,
    f.concept_id
FROM facts f
LEFT JOIN known standard ON standard.concept_id = f.concept_id
LEFT JOIN known source ON source.concept_id = f.source_concept_id AND f.concept_id = 0
LEFT JOIN tobacco stated ON stated.concept_id = f.concept_id AND f.affirmed
-- Under a family history, the value is a relative's habit.
LEFT JOIN tobacco answered ON answered.concept_id = f.answer_id
    AND f.concept_id NOT IN (4167217, 4210989)
CROSS JOIN LATERAL (
    SELECT
        coalesce(standard.code, source.code) AS code,
        CASE WHEN f.concept_id IN (1340204, 4214956) THEN answered.past
            ELSE coalesce(answered.now, stated.now) END AS smoking
) said
LEFT JOIN {concept} answer ON answer.concept_id = nullif(f.answer_id, 0)
LEFT JOIN drinking ON drinking.code = answer.concept_code
LEFT JOIN {concept} unit ON unit.concept_id = nullif(f.unit_concept_id, 0)
LEFT JOIN {visit_occurrence} v ON v.visit_occurrence_id = f.visit_occurrence_id
LEFT JOIN settings ON settings.concept_id = v.visit_concept_id
WHERE said.code IS NOT NULL OR said.smoking IS NOT NULL
    OR f.concept_id = 0 AND f.source_code IS NOT NULL
