"""Scores: those of each patient, now and in the past, and those of single records."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSON, JSONB

from scoring.db.schema.columns import metadata, required, stamped


def _result_columns() -> list[sa.Column[Any]]:
    return [
        required("patient_id", sa.Text),
        required("outcome", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("category", sa.SmallInteger),
        sa.Column("category_label", sa.Text),
        sa.Column("horizon_years", sa.SmallInteger),
        sa.Column("index_date", sa.Date),
        sa.Column("reason", sa.Text),
        required("model_version", sa.Text),
        required("run_id", sa.BigInteger),
        sa.Column("flags", sa.Text),
        # Not jsonb, which takes longer to write than the rest of the row.
        sa.Column("reasons", JSON),
    ]


def _score_columns() -> list[sa.Column[Any]]:
    return [
        *_result_columns(),
        # The record whose score this is, for a model that scores records.
        sa.Column("record_id", sa.Text),
        stamped("scored_at"),
        sa.Column("previous_category", sa.SmallInteger),
        sa.Column("previous_probability", sa.Double),
        sa.Column("cause", sa.Text),
    ]


def _score_or_reason() -> list[sa.CheckConstraint]:
    return [
        sa.CheckConstraint("probability BETWEEN 0 AND 1"),
        sa.CheckConstraint("(probability IS NULL) <> (reason IS NULL)"),
    ]


# Current rows stand apart from history, so that lookups stay fast as the years pass.
scores = sa.Table(
    "scores",
    metadata,
    required("score_id", sa.BigInteger, sa.Identity()),
    *_score_columns(),
    # See scoring/contract/facts.py.
    sa.Column("facts", JSONB),
    sa.PrimaryKeyConstraint("patient_id", "outcome"),
    *_score_or_reason(),
)

score_history = sa.Table(
    "score_history",
    metadata,
    required("score_id", sa.BigInteger),
    *_score_columns(),
    stamped("replaced_at"),
    sa.Index("score_history_patient", "patient_id"),
    sa.Index("score_history_replaced", "replaced_at", postgresql_using="brin"),
)

# An outcome belongs to one model, so models that score the same ids never share a row.
record_scores = sa.Table(
    "record_scores",
    metadata,
    required("record_id", sa.Text),
    *_result_columns(),
    sa.PrimaryKeyConstraint("record_id", "outcome"),
    *_score_or_reason(),
    sa.Index("record_scores_patient", "patient_id"),
)

# How many patients each category held, as each month's last run left it.
months = sa.Table(
    "months",
    metadata,
    sa.Column("month", sa.Date, primary_key=True),
    sa.Column("outcome", sa.Text, primary_key=True),
    sa.Column("category", sa.SmallInteger, primary_key=True),
    required("category_label", sa.Text),
    required("patients", sa.BigInteger),
    required("mean_probability", sa.Double),
)


def _shadow_columns() -> list[sa.Column[Any]]:
    return [
        required("model_version", sa.Text),
        required("subject_id", sa.Text),
        required("outcome", sa.Text),
        required("index_date", sa.Date),
        required("patient_id", sa.Text),
        required("probability", sa.Double),
        required("category", sa.SmallInteger),
        required("run_id", sa.BigInteger),
        stamped("scored_at"),
    ]


# What each version on a silent trial gives now. No live view reads these two tables.
shadow_scores = sa.Table(
    "shadow_scores",
    metadata,
    required("score_id", sa.BigInteger, sa.Identity()),
    *_shadow_columns(),
    required("category_label", sa.Text),
    sa.Column("horizon_years", sa.SmallInteger),
    sa.Column("flags", sa.Text),
    sa.PrimaryKeyConstraint("model_version", "subject_id", "outcome"),
    sa.Index("shadow_scores_patient", "patient_id"),
)

# The first score that it gave at each index date, to be judged once the outcome is known.
shadow_history = sa.Table(
    "shadow_history",
    metadata,
    *_shadow_columns(),
    sa.PrimaryKeyConstraint("model_version", "subject_id", "outcome", "index_date"),
)
