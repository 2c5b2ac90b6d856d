-- A birth with no month is put in July, and one with no day on the first. Of several
-- deaths the last counts, as the Themis conventions say.
SELECT
    p.person_id AS patient_id,
    CASE WHEN p.year_of_birth BETWEEN 1 AND 9999 THEN
        make_date(
            p.year_of_birth::integer,
            CASE WHEN p.month_of_birth BETWEEN 1 AND 12 THEN p.month_of_birth ELSE 7 END::integer,
            1
        ) + CASE WHEN p.day_of_birth BETWEEN 1 AND 31 THEN p.day_of_birth - 1 ELSE 0 END::integer
    END AS birth_date,
    CASE p.gender_concept_id WHEN 8507 THEN 'male' WHEN 8532 THEN 'female' WHEN 8521 THEN 'other' END
        AS sex,
    d.death_date,
    coalesce(race.concept_name, p.race_source_value) AS race,
    site.care_site_name AS clinic,
    provider.provider_name AS clinician
FROM {person} p
LEFT JOIN (SELECT person_id, max(death_date) AS death_date FROM {death} d GROUP BY 1) d
    USING (person_id)
LEFT JOIN {concept} race ON race.concept_id = nullif(p.race_concept_id, 0)
LEFT JOIN {care_site} site ON site.care_site_id = p.care_site_id
LEFT JOIN {provider} provider ON provider.provider_id = p.provider_id
