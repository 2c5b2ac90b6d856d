"""Fit the starter for CVD in notes, and judge it on public notes that it was not fitted to.

    python benchmarks/notes_starter.py DATA_FOLDER

It rewrites scoring/models/notes/detector/starter.json from the model-written notes in styles/,
less those whose file is named as set aside. The folder holds mtsamples and cmb-clin.
"""

from pathlib import Path

import numpy as np
import polars as pl
from harness import data_folder, show
from scipy.optimize import minimize
from scipy.special import expit
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score

from scoring.models.notes.detector import starter as module
from scoring.models.notes.detector.inputs import factors_of
from scoring.models.notes.detector.starter import FINDING, StarterDetector
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules

STYLES = Path(__file__).parent / "styles"
SET_ASIDE = sorted(STYLES.glob("*_set_aside.jsonl"))
# Some findings are rare in so few notes, so each weight is drawn to a guess, with a deviation of 1.
GUESS = StarterDetector(blank=-4, confirmed=1.5, suspected=-3, vague=-2, drug=-3)


def written(path):
    return pl.read_ndjson(path, schema={"text": pl.String, "cvd": pl.Boolean})


def fit(notes, rules):
    findings = factors_of(rules(notes["text"]), notes.height).select("note", finding=FINDING)
    names = list(StarterDetector.model_fields)
    counts = findings.group_by("note").agg((pl.col("finding") == n).sum().alias(n) for n in names)
    counts = counts.sort("note").select(names).to_numpy()
    guess = np.array(list(dict(GUESS).values()))
    labels = notes["cvd"].to_numpy()

    def loss(weights):
        odds = counts @ np.exp(weights)
        return (np.log1p(odds) - labels * np.log(odds)).sum() + ((weights - guess) ** 2).sum() / 2

    return StarterDetector(**dict(zip(names, minimize(loss, guess).x.round(2), strict=True)))


def judge(name, notes, starter, rules):
    risks = expit(starter.detect(rules(notes["text"]), notes.height).logits)
    labels = notes["cvd"].to_numpy()
    return {
        "notes": name,
        "count": notes.height,
        "AUROC": roc_auc_score(labels, risks),
        "F1": f1_score(labels, risks >= 0.5),
        "Brier": brier_score_loss(labels, risks),
        "observed over expected": labels.sum() / risks.sum(),
    }


def main(data):
    rules = Rules(Lexicon.shipped())
    paths = [path for path in sorted(STYLES.glob("*.jsonl")) if path not in SET_ASIDE]
    starter = fit(pl.concat(map(written, paths)), rules)
    Path(module.__file__).with_suffix(".json").write_text(starter.model_dump_json(indent=2) + "\n")
    tests = {
        name: pl.read_csv(next((data / name).glob("notes.csv*"))).drop_nulls("cvd")
        for name in ("mtsamples", "cmb-clin")
    }
    tests |= {path.stem.replace("_", " "): written(path) for path in SET_ASIDE}
    show(f"The starter: {starter}", [judge(*test, starter, rules) for test in tests.items()])


if __name__ == "__main__":
    main(data_folder(__doc__))
