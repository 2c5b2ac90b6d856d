-- The ATC classes above each drug, where the site's vocabulary has them.
SELECT DISTINCT
    lower(drug.vocabulary_id) AS drug_system,
    drug.concept_code AS drug_code,
    left(atc.concept_code, 5) AS atc
FROM {concept} atc
JOIN {concept_ancestor} a ON a.ancestor_concept_id = atc.concept_id
JOIN {concept} drug ON drug.concept_id = a.descendant_concept_id
WHERE atc.vocabulary_id = 'ATC'
    AND length(atc.concept_code) >= 5
    AND drug.concept_id IN (SELECT drug_concept_id FROM {drug_exposure} d)
