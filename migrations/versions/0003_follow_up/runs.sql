CREATE TABLE nightrounds.fitted_patients (
    model_version TEXT NOT NULL,
    patient_id TEXT NOT NULL,
    PRIMARY KEY (model_version, patient_id)
);
