-- What the reporting views stand on. Migrations carry frozen copies of this folder, and a test
-- compares the two.

-- The roster has rows only where the patients are in a site's own table. The test stands outside
-- the UNION, so that a join can still use either table's index.
CREATE VIEW nightrounds.patients AS
SELECT patient_id, birth_date, sex, death_date, race, clinic, clinician
FROM (
    SELECT *, false AS copied FROM ehr.patients
    UNION ALL
    SELECT *, true FROM nightrounds.roster
) AS either
WHERE copied = EXISTS (SELECT FROM nightrounds.roster);

CREATE VIEW nightrounds.people AS
SELECT
    *,
    extract(year FROM age(least(death_date, current_date), birth_date))::integer AS age,
    coalesce(death_date <= current_date, false) AS deceased
FROM nightrounds.patients;

-- Why a patient has no row in scores.
CREATE VIEW nightrounds.waiting AS
SELECT
    o.outcome,
    CASE
        WHEN v.model_version IS NULL THEN 'no active ' || o.model || ' model'
        WHEN o.subjects <> 'patients' AND (
            SELECT r.status = 'succeeded' AND r.started_at > v.activated_at
            FROM nightrounds.runs r WHERE r.model = o.model ORDER BY r.run_id DESC LIMIT 1
        ) THEN 'no ' || o.subjects || ' as of the last run'
        ELSE 'waiting for the next run'
    END AS reason
FROM nightrounds.outcomes o
LEFT JOIN nightrounds.model_versions v ON v.model = o.model AND v.status = 'active';

CREATE VIEW nightrounds.stated_factors AS
SELECT DISTINCT ON (patient_id, note_id, factor)
    note_id,
    patient_id,
    factor,
    assertion AS status,
    CASE WHEN factor IN ('age', 'sex', 'smoking') THEN value END AS value,
    model_version,
    run_id
FROM nightrounds.mentions
WHERE kind = 'statement'
    AND factor <> 'cvd'
    AND subject = CASE WHEN factor = 'family_history_cvd' THEN 'relative' ELSE 'patient' END
ORDER BY
    patient_id,
    note_id,
    factor,
    array_position(ARRAY['present', 'possible', 'absent'], assertion),
    start_offset;

CREATE FUNCTION nightrounds.expired(index_date date, horizon_years smallint) RETURNS boolean
LANGUAGE sql STABLE PARALLEL SAFE
RETURN coalesce(index_date + make_interval(years => horizon_years) < current_date, false);

-- A count, or NULL if it is under 11. Where one of the counts that add up to a total is from 1 to
-- 10, the next smallest is hidden too, or subtraction would give it away.
CREATE FUNCTION nightrounds.shown(patients bigint, siblings bigint[]) RETURNS bigint
LANGUAGE sql IMMUTABLE PARALLEL SAFE
RETURN (
    SELECT patients FROM unnest(siblings) AS n
    HAVING patients >= 11
        AND NOT (bool_or(n BETWEEN 1 AND 10) AND patients = min(n) FILTER (WHERE n >= 11))
);
