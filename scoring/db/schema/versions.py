"""Model versions, and what is known of each."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import JSONB

from scoring.db.schema.columns import metadata, one_of, required, stamped

# Which model scores each outcome, and the source whose rows it scores.
outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("outcome", sa.Text, primary_key=True),
    required("model", sa.Text),
    required("subjects", sa.Text),
)

model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("model_version", sa.Text, primary_key=True),
    required("model", sa.Text),
    required("status", sa.Text),
    required("synthetic", sa.Boolean),
    stamped("trained_at"),
    sa.Column("activated_at", sa.DateTime(timezone=True)),
    required("format", sa.Integer),
    required("card", JSONB),
    # Text, since jsonb would rewrite it and the checksum covers its bytes.
    required("state", sa.Text),
    required("weights", sa.LargeBinary),
    required("checksum", sa.Text),
    one_of("status", "candidate", "active", "retired"),
    sa.Index("one_active", "model", unique=True, postgresql_where=sa.text("status = 'active'")),
)

# The patients whom each version was fitted to, so that it is never tested on them.
fitted_patients = sa.Table(
    "fitted_patients",
    metadata,
    sa.Column("model_version", sa.Text, primary_key=True),
    sa.Column("patient_id", sa.Text, primary_key=True),
)

activations = sa.Table(
    "activations",
    metadata,
    sa.Column("number", sa.BigInteger, sa.Identity(), primary_key=True),
    required("model_version", sa.Text, sa.ForeignKey("model_versions.model_version")),
    required("action", sa.Text),
    required("by_whom", sa.Text),
    stamped("at"),
)

# What `evaluate` found of a version's past scores, or in a backtest.
evaluations = sa.Table(
    "evaluations",
    metadata,
    sa.Column(
        "model_version", sa.Text, sa.ForeignKey("model_versions.model_version"), primary_key=True
    ),
    sa.Column("basis", sa.Text, primary_key=True),
    sa.Column("as_of", sa.Date, primary_key=True),
    required("validation", JSONB),
)

# What `models compare` last found of two versions, by outcome.
comparisons = sa.Table(
    "comparisons",
    metadata,
    sa.Column("first", sa.Text, sa.ForeignKey("model_versions.model_version"), primary_key=True),
    sa.Column("second", sa.Text, sa.ForeignKey("model_versions.model_version"), primary_key=True),
    required("as_of", sa.Date),
    required("found", JSONB),
)

# The versions that score each night in silence.
shadows = sa.Table(
    "shadows",
    metadata,
    sa.Column(
        "model_version", sa.Text, sa.ForeignKey("model_versions.model_version"), primary_key=True
    ),
)
