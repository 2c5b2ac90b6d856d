-- For `check`: each table's rows by concept, and how many of them give us something.
WITH listed (code) AS ({snomed}
), nearest AS MATERIALIZED ({nearest_diseases}
), settings AS ({care_settings}
), read AS (
    SELECT origin, concept_id, count(*) AS used
    FROM (
        SELECT origin, concept_id FROM ({observations}) results
        WHERE code IN ({statement_codes}) OR code IN ({known_codes}) AND value IS NOT NULL
        UNION ALL
        SELECT 'observation', observation_concept_id FROM ({conditions}) history
        WHERE observation_concept_id IS NOT NULL
        UNION ALL
        SELECT 'observation', observation_concept_id FROM ({visits}) flags
    ) found
    GROUP BY origin, concept_id
), counted (name, concept_id, words, total, used) AS (
    SELECT 'person', NULL::bigint, 'no year of birth', count(*), count(year_of_birth) FROM {person} p
    UNION ALL
    SELECT 'death', NULL, 'no date', count(*), count(death_date) FROM {death} d
    UNION ALL
    SELECT 'observation_period', NULL, 'no start', count(*), count(observation_period_start_date)
    FROM {observation_period} o
    UNION ALL
    SELECT 'visit_occurrence', v.visit_concept_id, NULL, count(*), count(settings.setting)
    FROM {visit_occurrence} v LEFT JOIN settings ON settings.concept_id = v.visit_concept_id
    GROUP BY v.visit_concept_id
    UNION ALL
    SELECT 'condition_occurrence', condition_concept_id, NULL, count(*), count(code)
    FROM ({coded_conditions}) o
    GROUP BY condition_concept_id
    UNION ALL
    SELECT 'drug_exposure', d.drug_concept_id, NULL, count(*), count(c.concept_id)
    FROM {drug_exposure} d
    LEFT JOIN {concept} c
        ON c.concept_id = coalesce(nullif(d.drug_concept_id, 0), nullif(d.drug_source_concept_id, 0))
    GROUP BY d.drug_concept_id
    UNION ALL
    SELECT origin, concept_id, NULL, total, least(total, coalesce(used, 0))
    FROM (
        SELECT 'measurement', measurement_concept_id, count(*) FROM {measurement} m GROUP BY 2
        UNION ALL
        SELECT 'observation', observation_concept_id, count(*) FROM {observation} o GROUP BY 2
    ) stored (origin, concept_id, total)
    LEFT JOIN read USING (origin, concept_id)
    UNION ALL
    SELECT 'note', NULL, 'no text', count(*), count(nullif(note_text, '')) FROM {note} n
    UNION ALL
    SELECT
        'cost', NULL, concat('with no amount or no event, in the domain ', k.cost_domain_id), count(*),
        count(e.id) FILTER (WHERE coalesce(k.total_paid, k.paid_by_payer, k.total_cost) IS NOT NULL)
    FROM {cost} k
    LEFT JOIN ({costed_events}) e ON e.id = k.cost_event_id AND e.domain = lower(k.cost_domain_id)
    GROUP BY k.cost_domain_id
)
SELECT
    name,
    counted.concept_id::bigint,
    CASE WHEN counted.concept_id = 0 THEN 'no matching concept'
        ELSE coalesce(words, nullif(c.concept_name, ''), 'a concept that is not in concept') END,
    total,
    used
FROM counted LEFT JOIN {concept} c ON c.concept_id = counted.concept_id
WHERE total > 0
