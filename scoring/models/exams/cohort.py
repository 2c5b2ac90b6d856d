"""Who is already diagnosed, and who falls ill within the horizon."""

import numpy as np
import polars as pl

from scoring.contract.code_sets import CodeSet, CodeSets
from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.models.diagnoses import dated_diagnoses, first_coded, label_from_claims
from scoring.models.exams import MODEL
from scoring.models.exams.features import exams_of
from scoring.models.follow_up import weigh_known
from scoring.models.training import at_most, deal_folds

# Bounds time and memory.
MAX_PATIENTS = 30_000


def first_diagnosed(
    exams: pl.DataFrame, diagnoses: pl.DataFrame, code_sets: CodeSets
) -> pl.DataFrame:
    """`{disease}_on`, by an exam's flag or a claim. A later false flag does not undo it."""
    found = []
    for disease in MODEL.outcomes:
        coded = first_coded(diagnoses, getattr(code_sets, disease))
        for frame, day in ((exams.filter(disease), "date"), (coded, "coded_on")):
            found.append(frame.select("patient_id", pl.col(day).alias(f"{disease}_on")))
    return pl.concat(found, how="diagonal").group_by("patient_id").min()


def with_diagnoses(exams: pl.DataFrame, diagnosed: pl.DataFrame) -> pl.DataFrame:
    """Add `{disease}_on`, and `{disease}_now`: whether it was diagnosed by the exam, if known."""
    return exams.join(diagnosed, on="patient_id", how="left", maintain_order="left").with_columns(
        pl.when(pl.col(f"{d}_on") <= pl.col("date")).then(True).otherwise(d).alias(f"{d}_now")
        for d in MODEL.outcomes
    )


def onset_examples(
    exams: pl.DataFrame, diagnoses: pl.DataFrame, disease: str, codes: CodeSet, horizon_years: int
) -> pl.DataFrame:
    """`row`, `label` and `weight` of each exam that is free of the disease and has an outcome.

    The outcome is read at the exam nearest the horizon, within a third of it either way, or from
    any earlier diagnosis.
    """
    day, diagnosed_on = pl.col("date"), pl.col("diagnosed_on")
    horizon = round(365.25 * horizon_years)
    stated = exams[disease].fill_null(label_from_claims(exams, diagnoses, codes))
    labelled = (
        exams.select("row", "patient_id", "date", stated=stated, diagnosed_on=f"{disease}_on")
        .with_columns(ill=pl.when(diagnosed_on <= day).then(True).otherwise("stated"))
        .drop_nulls("ill")
        .sort("date", "row")
    )
    # Days on which a diagnosis would have come to light.
    contacts = pl.concat(
        [
            labelled.select("patient_id", seen_on="date"),
            diagnoses.select("patient_id", seen_on="start_date").unique(),
        ]
    ).sort("seen_on")
    due = pl.col("due")
    examples = (
        labelled.with_columns(due=day + pl.duration(days=horizon))
        .filter(~pl.col("ill"), due <= exams["date"].max())
        .join_asof(
            labelled.select("patient_id", read_on="date", ill_then="ill"),
            left_on="due",
            right_on="read_on",
            by="patient_id",
            strategy="nearest",
            tolerance=f"{horizon // 3}d",
            check_sortedness=False,
        )
        .join_asof(
            contacts, left_on="due", right_on="seen_on", by="patient_id", check_sortedness=False
        )
    )
    early = (diagnosed_on <= due) & diagnosed_on.ne_missing(pl.col("read_on"))
    return weigh_known(
        examples.select(
            "row",
            "patient_id",
            label=pl.when(early).then(True).otherwise("ill_then"),
            weight=1.0,
            days=pl.when(early)
            .then((diagnosed_on - day).dt.total_days())
            .when(pl.col("read_on").is_not_null())
            .then(horizon + 1)
            .otherwise((pl.col("seen_on") - day).dt.total_days()),
        ).sort("row")
    ).drop("days")


def labelled_exams(
    records: Records, options: TrainingOptions, random: np.random.Generator, everyone: bool = False
) -> pl.DataFrame:
    """Every exam, with a `fold` and each disease's onset label and weight where it has them."""
    exams = exams_of(records)
    patients = exams.select("patient_id").unique(maintain_order=True)
    chosen = patients if everyone else at_most(patients, MAX_PATIENTS, random)
    exams = exams.join(chosen, on="patient_id", maintain_order="left").with_row_index("row")
    diagnoses = dated_diagnoses(records["claims"].join(chosen, on="patient_id"))
    exams = with_diagnoses(exams, first_diagnosed(exams, diagnoses, options.code_sets))
    for disease in MODEL.outcomes:
        codes = getattr(options.code_sets, disease)
        examples = onset_examples(exams, diagnoses, disease, codes, options.horizon_years)
        named = examples.select("row", pl.col("label", "weight").name.prefix(f"{disease}_"))
        exams = exams.join(named, on="row", how="left", maintain_order="left")
    return deal_folds(
        exams.drop("row"), [f"{disease}_label" for disease in reversed(MODEL.outcomes)], random
    )


def examples_of(exams: pl.DataFrame, disease: str) -> pl.DataFrame:
    """The labelled exams, each with its `row` among them all."""
    columns = {"label": f"{disease}_label", "weight": f"{disease}_weight"}
    return (
        exams.select("patient_id", "date", "fold", **columns)
        .with_row_index("row")
        .drop_nulls("label")
    )
