-- The resources that drew on one that has changed since, or looked in vain for one that has come.
INSERT INTO pg_temp.fhir_stale (reference, found)
SELECT r.reference, link
FROM nightrounds.fhir_resources r, string_to_table(r.links, ' ') AS link
WHERE cardinality(:changed) > 0 AND r.links IS NOT NULL AND link IN (SELECT unnest(:changed))

UNION
SELECT r.reference, coalesce(named.reference, a.reference)
FROM nightrounds.fhir_resources r
CROSS JOIN string_to_table(r.lacks, ' ') AS lack
LEFT JOIN nightrounds.fhir_resources named ON named.reference = lack
LEFT JOIN nightrounds.fhir_aliases a ON a.alias = lack
WHERE r.lacks IS NOT NULL AND coalesce(named.reference, a.reference) IS NOT NULL
