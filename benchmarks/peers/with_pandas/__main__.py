"""The same sources and networks behind a script of pandas, read_sql and to_sql.

    python with_pandas claims|exams URL VERSION_FILE

It writes our probabilities to the table peer_scores, with no reasons, flags, history or
fingerprints. It borrows our lists of codes and limits, and none of our handling of records.

It handles only the shapes that the synthetic hospital has, with measurements as observations: one
unit for each test, plain numbers, no voids, no pregnancies and no refuted diagnoses. The version
must be trained on a site's own data, and not be a starter.
"""

import sys
from pathlib import Path

import pandas as pd
import psycopg
import torch
from claims import score_claims
from exams import score_exams
from record import read_record
from sqlalchemy import create_engine

from scoring.intake.version_file import read_version
from scoring.models import MODELS

PATIENTS_AT_ONCE = 20_000


def main(name, url, file):
    model, artifact, _ = read_version(Path(file), MODELS)
    # Opening a version leaves torch one thread, and a serial script can use them all.
    threads, scorer = torch.get_num_threads(), model.load(artifact)
    torch.set_num_threads(threads)
    engine = create_engine("postgresql+psycopg://", creator=lambda: psycopg.connect(url))
    ids = pd.read_sql("SELECT patient_id FROM ehr.patients ORDER BY 1", engine)["patient_id"]
    for at in range(0, len(ids), PATIENTS_AT_ONCE):
        record = read_record(engine, *ids[at : at + PATIENTS_AT_ONCE].iloc[[0, -1]])
        scores = {"claims": score_claims, "exams": score_exams}[name](scorer, record)
        scores.to_sql("peer_scores", engine, if_exists="append" if at else "replace", index=False)


if __name__ == "__main__":
    main(*sys.argv[1:])
