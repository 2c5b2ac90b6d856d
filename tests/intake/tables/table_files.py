"""The least that a row of each table needs, and a file read with no database."""

import polars as pl

from scoring.intake.tables.files import ImportOptions, find_files
from scoring.intake.tables.reader import TableReader

REQUIRED = {
    "patients": {"patient_id": "p1"},
    "coverage": {"patient_id": "p1", "start_date": "2020-03-04"},
    "visits": {"visit_id": "v1", "patient_id": "p1", "visit_date": "2020-03-04"},
    "notes": {"note_id": "n1", "patient_id": "p1", "note_date": "2020-03-04", "text": "Well."},
    "claims": {"claim_id": "c1", "patient_id": "p1", "start_date": "2020-03-04"},
    "conditions": {"patient_id": "p1", "condition_date": "2020-03-04"},
    "observations": {"patient_id": "p1", "observation_date": "2020-03-04"},
    "drug_map": {"drug_system": "ndc", "drug_code": "1", "atc": "C10AA05"},
}


def reader_of(path):
    [file], _ = find_files([path], ImportOptions())
    return TableReader(file)


def read(path):
    return pl.concat(reader_of(path).frames(lambda _: None))
