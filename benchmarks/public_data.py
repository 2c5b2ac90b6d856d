"""Import, train and run on each public data set, through the real command.

    python benchmarks/public_data.py DATA_FOLDER

Prints the tables in docs/measurements.md. Each set gets a new embedded database.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import psycopg
from sklearn.metrics import f1_score

SETS = {
    "framingham": ("exams", "--horizon-years", "6"),
    "mtsamples": ("notes",),
    "desynpuf": ("claims", "--horizon-years", "2"),
}

Row = dict[str, object]


def nightrounds(home: str, *arguments: str) -> str:
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("NIGHTROUNDS_")}
    return subprocess.run(
        [Path(sys.executable).with_name("nightrounds"), *arguments],
        env=inherited | {"NIGHTROUNDS_HOME": home},
        cwd=home,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    ).stdout


def time_commands(home: str, folder: Path) -> Row:
    steps = {
        "import": ("import", str(folder)),
        "train": ("train", *SETS[folder.name], "--activate"),
        "first run": ("run",),
        "second run": ("run",),
    }
    seconds: Row = {"data": folder.name}
    for step, arguments in steps.items():
        started = time.perf_counter()
        nightrounds(home, *arguments)
        seconds[step] = f"{time.perf_counter() - started:.1f} s"
    return seconds


def validation(url: str, name: str) -> list[Row]:
    with psycopg.connect(url) as connection:
        [(card,)] = connection.execute("SELECT card FROM nightrounds.model_versions")
    return [
        {
            "data": name,
            "outcome": outcome,
            "test patients": f"{m['patients']:,}",
            "with outcome": m["patients_with_outcome"],
            "AUROC (95%)": "{:.3f} ({:.3f}-{:.3f})".format(m["auroc"], *m["auroc_interval"]),
            "predicted": f"{m['predicted_rate']:.1%}",
            "observed": f"{m['observed_rate']:.1%}",
        }
        for outcome, m in card["metrics"].items()
    ]


def extraction(url: str, folder: Path) -> list[Row]:
    """Micro-F1 over ten factors. No rule was written from a note whose number divides by 3."""
    with psycopg.connect(url) as connection:
        rows = connection.execute("SELECT note_id, factor, status FROM reporting.note_factors")
        found = pl.DataFrame(rows.fetchall(), ["note_id", "variable", "status"], orient="row")
    labels = (
        pl.read_csv(folder / "note_labels.csv", infer_schema=False)
        .drop("age", "sex", "cvd")
        .unpivot(index="note_id")
        .join(found, on=["note_id", "variable"], how="left")
        .fill_null("")
        .with_columns(aside=pl.col("note_id").str.extract(r"(\d+)").cast(pl.Int64) % 3 == 0)
    )
    return [
        {
            "part": "set aside" if aside else "used to write rules",
            "notes": part["note_id"].n_unique(),
            **{
                f"`{s}` F1": f"{f1_score(part['value'] == s, part['status'] == s):.3f}"
                for s in ("present", "absent")
            },
        }
        for (aside,), part in labels.sort("aside").group_by("aside", maintain_order=True)
    ]


def show(rows: list[Row]) -> None:
    print()
    for cells in (rows[0], ["---"] * len(rows[0]), *(row.values() for row in rows)):
        print("|", " | ".join(map(str, cells)), "|")


def main(data: Path) -> None:
    times, metrics, factors = [], [], []
    for name in SETS:
        with tempfile.TemporaryDirectory() as home:
            try:
                url = nightrounds(home, "db", "url").strip()
                times.append(time_commands(home, data / name))
                metrics += validation(url, name)
                if (data / name / "note_labels.csv").exists():
                    factors += extraction(url, data / name)
            finally:
                nightrounds(home, "db", "stop")
    for rows in (metrics, factors, times):
        show(rows)


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]).resolve())
