CREATE TABLE nightrounds.comparisons (
    first TEXT NOT NULL REFERENCES nightrounds.model_versions (model_version),
    second TEXT NOT NULL REFERENCES nightrounds.model_versions (model_version),
    as_of DATE NOT NULL,
    found JSONB NOT NULL,
    PRIMARY KEY (first, second)
);

CREATE TABLE nightrounds.shadows (
    model_version TEXT PRIMARY KEY REFERENCES nightrounds.model_versions (model_version)
);
