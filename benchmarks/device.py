"""Scores on a GPU beside those on the CPU, in memory, on synthetic patients.

    python benchmarks/device.py VERSION_FILE...

The files are from `nightrounds models export`. No database is needed.
"""

import sys
import time
from datetime import date
from pathlib import Path

import polars as pl
import torch

from scoring.contract.frames import schema_of
from scoring.demo.hospital import generate
from scoring.intake.version_file import read_version
from scoring.models import MODELS

[part] = generate(5000, 1, date(2025, 6, 30))
print(torch.cuda.get_device_name(), "with torch", torch.__version__)
for file in sys.argv[1:]:
    model, artifact, _ = read_version(Path(file), MODELS)
    records = {
        read.source.name: pl.concat(
            [schema_of(read.source, read.columns).to_frame(), part.records[read.source.name]],
            how="diagonal_relaxed",
        )
        for read in model.inputs
    }
    few = {
        name: rows.filter(pl.col("patient_id") < "demo-0000050") for name, rows in records.items()
    }
    made = {}
    seconds = {}
    for device in ("cpu", "cuda"):
        scorer = model.load(artifact, device)
        made[f"{device}, small batch"] = scorer(few)
        started = time.perf_counter()
        made[device] = scorer(records)
        seconds[device] = round(time.perf_counter() - started, 2)
    gaps = [
        made["cuda"]
        .scores.join(made[other].scores, on=["subject_id", "outcome"])
        .select((pl.col("probability") - pl.col("probability_right")).abs().max())
        .item()
        for other in ("cpu", "cuda, small batch")
    ]
    differing = set(made["cpu"].details["mentions"].rows()) ^ set(
        made["cuda"].details["mentions"].rows()
    )
    print(
        f"{model.name}: seconds {seconds}; probabilities differ from the CPU's by {gaps[0]:.0e} "
        f"and between batches by {gaps[1]:.0e}; {len(differing)} mentions differ; "
        f"{torch.cuda.max_memory_allocated() / 1e6:.0f} MB on the GPU"
    )
