CREATE TABLE ehr.conditions (
    condition_id TEXT PRIMARY KEY,
    patient_id TEXT NOT NULL,
    condition_date DATE NOT NULL CHECK (condition_date BETWEEN '0001-01-01' AND '9999-12-31'),
    code_system TEXT,
    code TEXT,
    status TEXT DEFAULT 'active'
        CHECK (status IN ('active', 'resolved', 'history', 'suspected', 'refuted')),
    setting TEXT CHECK (setting IN ('outpatient', 'inpatient', 'emergency', 'other'))
);
CREATE INDEX conditions_patient ON ehr.conditions (patient_id);

CREATE TABLE ehr.medications (
    medication_id TEXT PRIMARY KEY,
    patient_id TEXT NOT NULL,
    start_date DATE NOT NULL CHECK (start_date BETWEEN '0001-01-01' AND '9999-12-31'),
    end_date DATE CHECK (end_date BETWEEN '0001-01-01' AND '9999-12-31'),
    code_system TEXT,
    code TEXT,
    name TEXT,
    setting TEXT CHECK (setting IN ('outpatient', 'inpatient', 'emergency', 'other'))
);
CREATE INDEX medications_patient ON ehr.medications (patient_id);

CREATE TABLE ehr.observations (
    observation_id TEXT PRIMARY KEY,
    patient_id TEXT NOT NULL,
    observation_date DATE NOT NULL CHECK (observation_date BETWEEN '0001-01-01' AND '9999-12-31'),
    code_system TEXT,
    code TEXT,
    value TEXT,
    unit TEXT,
    setting TEXT CHECK (setting IN ('outpatient', 'inpatient', 'emergency', 'other'))
);
CREATE INDEX observations_patient ON ehr.observations (patient_id);
