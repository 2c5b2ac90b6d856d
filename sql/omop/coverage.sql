SELECT
    person_id AS patient_id,
    observation_period_start_date AS start_date,
    observation_period_end_date AS end_date
FROM {observation_period} o
