ALTER TABLE ehr.visits
    ADD COLUMN random_glucose_mg_dl double precision,
    ADD COLUMN creatinine_mg_dl double precision,
    ADD COLUMN egfr_ml_min double precision,
    ADD COLUMN alt_u_l double precision,
    ADD COLUMN family_history_diabetes boolean;

CREATE TABLE ehr.observation_map (
    code TEXT NOT NULL,
    code_system TEXT NOT NULL DEFAULT 'any',
    maps_to TEXT NOT NULL,
    unit TEXT,
    PRIMARY KEY (code, code_system)
);
