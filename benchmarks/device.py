"""Scores on a GPU beside those on the CPU, in memory, on synthetic patients.

    python benchmarks/device.py VERSION_FILE... [--patients N]

The files are from `nightrounds models export`. No database is needed.
"""

import argparse
import time
from datetime import date
from pathlib import Path

import polars as pl
import torch

from scoring.contract.frames import schema_of
from scoring.demo import Habit
from scoring.demo.hospital import generate
from scoring.intake.version_file import read_version
from scoring.models import MODELS

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("files", type=Path, nargs="+")
parser.add_argument("--patients", type=int, default=5000)
options = parser.parse_args()
parts = generate(options.patients, 1, date(2025, 6, 30), [Habit.RESULTS_AS_OBSERVATIONS])
hospital = [part.records for part in parts]
print(torch.cuda.get_device_name(), "with torch", torch.__version__)
for file in options.files:
    model, artifact, _ = read_version(file, MODELS)
    # No notes have been read here, so there are no statements from them.
    records = {
        read.source.name: pl.concat(
            [
                schema_of(read.source, read.columns).to_frame(),
                *(part[read.source.name] for part in hospital if read.source.name in part),
            ],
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
    on_cpu, on_gpu = (
        set(made[device].details.get("mentions", pl.DataFrame()).rows())
        for device in ("cpu", "cuda")
    )
    differing = on_cpu ^ on_gpu
    print(
        f"{model.name}: seconds {seconds}; probabilities differ from the CPU's by {gaps[0]:.0e} "
        f"and between batches by {gaps[1]:.0e}; {len(differing)} mentions differ; "
        f"{torch.cuda.max_memory_allocated() / 1e6:.0f} MB on the GPU"
    )
