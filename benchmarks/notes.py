"""Accuracy of the notes model, from `reporting.note_factors` and `evaluate`.

    python benchmarks/notes.py DATA_FOLDER [--all]

The folder holds mtsamples and cmb-clin. --all adds the paper's comparison.
"""

import json
import sys
from datetime import date
from pathlib import Path

import polars as pl
from harness import data_folder, new_site, show
from sklearn.metrics import f1_score

from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules

HERE = Path(__file__).parent
# No error was read in a note whose number this divides.
SET_ASIDE = 6


def public_labels(folder):
    number = pl.col("note_id").str.extract(r"(\d+)").cast(pl.Int64)
    part = pl.when(number % SET_ASIDE == 0).then(pl.lit("set aside")).otherwise(pl.lit("read"))
    labels = pl.read_csv(folder / "note_labels.csv", infer_schema=False)
    whole = labels.with_columns(notes=pl.lit(f"{folder.name}, all"))
    parts = labels.with_columns(notes=f"{folder.name}, " + part).sort("notes")
    return pl.concat([whole, parts])


def style_name(path):
    """A file is set aside, and no error in it is read, unless its name ends in "read"."""
    style = path.stem.removesuffix("_read").removesuffix("_set_aside").replace("_", " ")
    return f"{style}, {'read' if path.stem.endswith('_read') else 'set aside'}"


def styled_notes():
    return pl.DataFrame(
        [
            {"note_id": f"{path.stem}-{number}", "notes": style_name(path)}
            | {name: note[name] for name in ("text", "age", "sex", "cvd")}
            | note["factors"]
            for path in sorted((HERE / "styles").glob("*.jsonl"))
            for number, note in enumerate(map(json.loads, path.read_text("utf-8").splitlines()))
        ],
        infer_schema_length=None,
    ).cast(pl.String)


def add_notes(site, notes):
    rows = notes.select("note_id", "text", patient_id="note_id", note_date=date(2020, 1, 1))
    rows.write_parquet(site.home / "notes.parquet")
    rows.select("patient_id").write_parquet(site.home / "patients.parquet")
    site("import", "patients.parquet", "notes.parquet")


def by_rules(site):
    """What note_factors would hold without the network."""
    notes = site.query("SELECT note_id, text FROM ehr.notes")
    mentions = Rules(Lexicon.shipped())(notes["text"])
    own = (pl.col("subject") == "patient") | (pl.col("factor") == "family_history_cvd")
    return (
        mentions.with_columns(notes["note_id"].gather(mentions["note"]))
        .filter(own, kind="statement")
        .group_by("note_id", "factor")
        .agg(rules=pl.col("assertion").max())
    )


def cvd_f1(labels, scores):
    scored = labels.drop_nulls("cvd").join(scores, on="note_id", how="left")
    return f1_score(scored["cvd"] == "true", scored["probability"].fill_null(0) >= 0.5)


def accuracy(labels, found, scores):
    pairs = (
        labels.drop("cvd")
        .unpivot(index=["note_id", "notes"], variable_name="factor", value_name="label")
        .join(found, on=["note_id", "factor"], how="left", maintain_order="left")
        .fill_null("")
    )
    rows = []
    for (name,), part in pairs.group_by("notes", maintain_order=True):
        ten = part.remove(pl.col("factor").is_in(["age", "sex"]))
        row = {"notes": name, "count": part["note_id"].n_unique()}
        for status in ("present", "possible", "absent"):
            stated, read = ten["label"] == status, ten["status"] == status
            row[f"`{status}` F1"] = f1_score(stated, read) if stated.any() else None
        row["`present`, rules alone"] = f1_score(
            ten["label"] == "present", ten["rules"] == "present"
        )
        for factor in ("age", "sex"):
            stated = part.filter(pl.col("label") != "", factor=factor)
            row[f"stated {factor} right"] = (stated["label"] == stated["value"]).mean()
        # The detector has trained on most of mtsamples, so that is cross-validated instead.
        if not name.startswith("mtsamples"):
            row["CVD F1"] = cvd_f1(labels.filter(notes=name), scores)
        rows.append(row)
    return rows


def main(data):
    cases = pl.read_csv(HERE.parent / "tests/models/notes/note_cases.csv")
    cases = cases.with_columns(note_id=pl.format("case-{}", pl.int_range(pl.len())))
    styled = styled_notes()
    with new_site(data / "mtsamples") as site:
        trained = site("train", "notes", "--activate")
        tables = site.evaluate("notes", *sys.argv[2:])
        # The version has seen no Chinese note, and none of the other styles.
        site("import", data / "cmb-clin")
        add_notes(site, pl.concat(notes["note_id", "text"] for notes in (styled, cases)))
        results = []
        for megabytes in (4, 0.05):
            site("run", "--full", batch_megabytes=megabytes)
            found = site.query("SELECT note_id, factor, status, value FROM reporting.note_factors")
            scores = site.query("SELECT note_id, probability FROM reporting.note_scores ORDER BY 1")
            mentions = site.query("SELECT * FROM reporting.note_mentions").drop("run_id")
            results.append((scores["probability"], set(mentions.rows())))
        found = found.join(by_rules(site), ["note_id", "factor"], "full", coalesce=True)
    labels = [public_labels(data / name) for name in ("mtsamples", "cmb-clin")]
    labels = pl.concat([*labels, styled.drop("text")], how="diagonal")
    show("Risk factors", accuracy(labels, found, scores))
    for title, rows in tables.items():
        show(f"{title}, on mtsamples", rows)
    answered = cases.join(found, ["note_id", "factor"], "left")
    right = answered["status"].eq_missing(answered["status_right"]).sum()
    (scores, mentions), (small_scores, small_mentions) = results
    print(f"\nSentence cases right: {right} of {cases.height}.")
    print(f"Training on mtsamples: {trained.seconds:.0f} s, {trained.gigabytes:.1f} GB.")
    print(
        f"In batches of 4 MB and of 0.05 MB, {len(mentions ^ small_mentions)} mentions differ, and "
        f"probabilities by at most {(scores - small_scores).abs().max():.0e}."
    )


if __name__ == "__main__":
    main(data_folder(__doc__))
