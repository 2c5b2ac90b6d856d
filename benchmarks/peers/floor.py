"""The least that a run could take: bare COPY out and in, and the network's passes.

    python floor.py claims|exams URL VERSION_FILE FOLDER

The folder has the rows to write, and the network's inputs. Prints the seconds without start-up.
"""

import sys
import time
from io import BytesIO
from pathlib import Path

import psycopg
import torch

from scoring.intake.version_file import read_version
from scoring.models import MODELS

name, url, file, folder = sys.argv[1:]
model, artifact, _ = read_version(Path(file), MODELS)
scorer = model.load(artifact)
network = (scorer.models["diabetes"] if name == "exams" else scorer.predictors["stroke"]).network
rows = {table: (Path(folder) / table).read_bytes() for table in ("scores", "fingerprints")}
count = int((Path(folder) / "passes").read_text())

started = time.perf_counter()
with psycopg.connect(url) as connection, connection.cursor() as cursor:
    for read in model.inputs:
        where = f"WHERE {read.needs} IS NOT NULL" if read.needs else ""
        select = f"SELECT {', '.join(read.columns)} FROM ehr.{read.source.name} {where}"
        with cursor.copy(f"COPY ({select}) TO STDOUT (FORMAT csv)") as copy:
            BytesIO().writelines(copy)

    with torch.no_grad():
        if name == "claims":
            inputs = torch.rand(2048, len(scorer.predictors["stroke"].state.features))
            for _ in range(count // len(inputs)):
                network(inputs)
        else:
            inputs = torch.rand(512, len(artifact.state["bins"]["edges"]))
            for _ in range(count // len(inputs)):
                network.encoder(inputs)

    for table, text in rows.items():
        cursor.execute(f"CREATE TABLE floor_{table} (LIKE nightrounds.{table} INCLUDING ALL)")
        with cursor.copy(f"COPY floor_{table} FROM STDIN (FORMAT csv)") as copy:
            copy.write(text)
print(time.perf_counter() - started)
