CREATE TABLE nightrounds.fhir_resources (
    reference TEXT COLLATE "C" PRIMARY KEY,
    patient_id TEXT,
    updated DOUBLE PRECISION,
    parts INTEGER,
    aliases TEXT,
    first_day DATE,
    last_day DATE,
    setting TEXT,
    code_system TEXT,
    code TEXT,
    name TEXT,
    links TEXT,
    lacks TEXT,
    body TEXT
);
-- Compressing a body would take longer than the rest of its import.
ALTER TABLE nightrounds.fhir_resources ALTER body SET STORAGE EXTERNAL;

CREATE TABLE nightrounds.fhir_aliases (
    alias TEXT COLLATE "C",
    reference TEXT COLLATE "C",
    patient_id TEXT,
    PRIMARY KEY (alias, reference)
);
