-- One row for each measurement or answer. The model joins a day's rows into one exam.
WITH loinc (code, attribute) AS ({loinc}
), units (attribute, unit, factor, shift) AS ({units}
-- A SNOMED finding, or a LOINC answer to 72166-2 (smoking) or 68518-0 (how often one drinks).
), answers (code, question, attribute, value) AS (VALUES
    ('266919005', NULL, 'smoking', 'never'), ('LA18978-9', '72166-2', 'smoking', 'never'),
    ('8517006', NULL, 'smoking', 'former'), ('LA15920-4', '72166-2', 'smoking', 'former'),
    ('8392000', NULL, 'smoking', 'non_smoker'),
    ('77176002', NULL, 'smoking', 'current'), ('449868002', NULL, 'smoking', 'current'),
    ('428041000124106', NULL, 'smoking', 'current'),
    ('LA18976-3', '72166-2', 'smoking', 'current'), ('LA18977-1', '72166-2', 'smoking', 'current'),
    ('LA18979-7', '72166-2', 'smoking', 'current'), ('LA18981-3', '72166-2', 'smoking', 'current'),
    ('LA18982-1', '72166-2', 'smoking', 'current'),
    ('LA6270-8', '68518-0', 'drinking', 'never'),
    ('LA18926-8', '68518-0', 'drinking', 'occasional'),
    ('LA18927-6', '68518-0', 'drinking', 'occasional'),
    ('LA18928-4', '68518-0', 'drinking', 'weekly'), ('LA18929-2', '68518-0', 'drinking', 'daily'),
    ('161501007', NULL, 'hypertension', 'true'), ('161445009', NULL, 'diabetes', 'true')
)
SELECT visit_id, patient_id, visit_date, {measures}
FROM (
    SELECT
        'measurement ' || m.measurement_id AS visit_id,
        m.person_id AS patient_id,
        m.measurement_date AS visit_date,
        loinc.attribute,
        -- A value in a unit that we cannot convert is counted as not understood.
        CASE WHEN written.unit = '' THEN m.value_as_number::text
            ELSE coalesce((m.value_as_number::numeric * u.factor + u.shift)::text, 'unknown unit')
        END AS value
    FROM {measurement} m
    JOIN {concept} c ON c.concept_id = m.measurement_concept_id AND c.vocabulary_id = 'LOINC'
    JOIN loinc ON loinc.code = c.concept_code
    LEFT JOIN {concept} unit ON unit.concept_id = nullif(m.unit_concept_id, 0)
    CROSS JOIN LATERAL (
        SELECT translate(
            replace(lower(coalesce(unit.concept_code, m.unit_source_value, '')), '%', 'pct'),
            '[]{{}}/_. °', ''
        ) AS unit
    ) written
    LEFT JOIN units u ON u.attribute = loinc.attribute AND u.unit = written.unit
    WHERE m.value_as_number IS NOT NULL

    UNION ALL
    SELECT
        'observation ' || o.observation_id,
        o.person_id,
        o.observation_date,
        coalesce(a.attribute, 'exercise'),
        -- LOINC 68516-4 is the days of exercise in a week.
        coalesce(a.value, CASE
            WHEN o.value_as_number >= 5 THEN 'daily'
            WHEN o.value_as_number >= 1 THEN 'weekly'
            WHEN o.value_as_number > 0 THEN 'occasional'
            WHEN o.value_as_number = 0 THEN 'never'
        END)
    FROM {observation} o
    JOIN {concept} question ON question.concept_id = o.observation_concept_id
    LEFT JOIN {concept} answer ON answer.concept_id = nullif(o.value_as_concept_id, 0)
    LEFT JOIN answers a ON a.code = CASE
        WHEN question.concept_code IN ('72166-2', '68518-0') THEN answer.concept_code
        WHEN answer.concept_id IS NULL AND question.vocabulary_id = 'SNOMED'
            THEN question.concept_code
    END AND coalesce(a.question = question.concept_code, true)
    WHERE a.code IS NOT NULL OR question.concept_code = '68516-4'
) facts
