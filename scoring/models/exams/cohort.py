"""Who is already diagnosed, and who falls ill within the horizon."""

import polars as pl

from scoring.contract.code_sets import CodeSet
from scoring.models.diagnoses import first_coded, label_from_claims
from scoring.models.follow_up import weigh_known


def first_diagnosed(
    exams: pl.DataFrame, diagnoses: pl.DataFrame, disease: str, codes: CodeSet
) -> pl.DataFrame:
    """`diagnosed_on`, by an exam's flag or a claim. A later false flag does not undo it."""
    flagged = exams.filter(disease).select("patient_id", diagnosed_on="date")
    coded = first_coded(diagnoses, codes).select("patient_id", diagnosed_on="coded_on")
    return pl.concat([flagged, coded]).group_by("patient_id").min()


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
        exams.select("row", "patient_id", "date", stated=stated)
        .join(first_diagnosed(exams, diagnoses, disease, codes), on="patient_id", how="left")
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
