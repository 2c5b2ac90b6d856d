"""Bounding the time and memory of training, without the loss of any onset."""

import numpy as np
import polars as pl

from scoring.models.exams import DISEASES

# Of the patients with no onset. More would teach next to nothing.
MAX_PATIENTS = 30_000
# For a disease with more examples than this, a patient's exams are thinned as well.
MAX_EXAMPLES = 100_000

_LABELS = pl.col(f"{disease}_label" for disease in DISEASES)


def sampled(exams: pl.DataFrame, random: np.random.Generator, batches: int = 1) -> pl.DataFrame:
    """Every patient with an onset, and a sample of the rest whose weights stand for them all.

    That holds too many onsets to show what is usual. So `typical` marks a plain random sample.
    Where the site has several `batches`, these exams are one, and take its part of each limit.
    """
    most_patients, most_examples = MAX_PATIENTS / batches, MAX_EXAMPLES / batches
    patients = exams.group_by("patient_id", maintain_order=True).agg(
        onset=pl.any_horizontal(_LABELS.any()), followed=pl.any_horizontal(_LABELS.count() > 0)
    )
    well = patients.filter("followed", ~pl.col("onset")).height
    share = min(1, most_patients / max(well, 1))
    draw = pl.col("draw")
    kept = (
        patients.with_columns(draw=random.random(patients.height))
        .with_columns(typical=draw * patients.height < most_patients)
        .filter(pl.col("onset") | pl.col("typical") | (pl.col("followed") & (draw < share)))
        .select("patient_id", "typical", stands_for=pl.when("onset").then(1).otherwise(1 / share))
    )
    exams = exams.join(kept, on="patient_id", maintain_order="left")
    for disease in DISEASES:
        exams = exams.with_columns(pl.col(f"{disease}_weight") * pl.col("stands_for"))
        if exams[f"{disease}_label"].count() > most_examples:
            exams = _thinned(exams, disease, random)
    return exams.drop("stands_for")


def _thinned(exams: pl.DataFrame, disease: str, random: np.random.Generator) -> pl.DataFrame:
    """One of a patient's exams stands for all with the same label. The rest stay as history."""
    label = pl.col(f"{disease}_label")
    weight = pl.col(f"{disease}_weight")
    alike = ("patient_id", label)
    is_kept = pl.when(pl.col("draw") == pl.col("draw").min().over(alike))
    return (
        exams.with_columns(draw=random.permutation(exams.height))
        .with_columns(is_kept.then(label), is_kept.then(weight * pl.len().over(alike)))
        .drop("draw")
    )
