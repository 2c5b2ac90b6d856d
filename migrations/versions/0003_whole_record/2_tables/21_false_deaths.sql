CREATE TABLE nightrounds.false_deaths (
    patient_id TEXT PRIMARY KEY,
    death_date DATE NOT NULL
);
