-- A person has a row for each span of enrolment. Of each fact, the latest that is known holds.
SELECT
    patient_id,
    (array_agg(birth_date ORDER BY recency) FILTER (WHERE birth_date IS NOT NULL))[1] AS birth_date,
    (array_agg(sex ORDER BY recency) FILTER (WHERE sex IS NOT NULL))[1] AS sex,
    (array_agg(race ORDER BY recency) FILTER (WHERE race IS NOT NULL))[1] AS race,
    -- A death with no date must still take the patient off every list.
    coalesce(max(death_date), CASE WHEN bool_or(death_flag) THEN max(last_enrolled) END)
        AS death_date
FROM (
    SELECT
        patient_id, birth_date, race, death_date, death_flag,
        CASE lower(left(gender, 1)) WHEN 'm' THEN 'male' WHEN 'f' THEN 'female' END AS sex,
        CASE WHEN enrollment_end_date <= current_date THEN enrollment_end_date
            ELSE enrollment_start_date END AS last_enrolled,
        row_number() OVER (
            PARTITION BY patient_id
            ORDER BY enrollment_start_date DESC NULLS LAST, birth_date, gender, race
        ) AS recency
    FROM {rows} e
) spans
GROUP BY patient_id
