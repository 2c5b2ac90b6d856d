-- Whether observation `o`, whose concept is itself a statement, has no value that takes it back.
-- The concepts are yes, in SNOMED and in LOINC, positive and present.
coalesce(o.value_as_concept_id, 0) IN (0, 4188539, 45877994, 9191, 4181412)
AND o.value_as_number IS DISTINCT FROM 0
AND lower(btrim(coalesce(o.value_as_string, ''))) NOT IN ('no', 'n', 'false', '0', 'negative')
