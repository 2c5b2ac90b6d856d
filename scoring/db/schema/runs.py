"""Runs, and what they keep in order to score only what changed."""

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from scoring.db.schema.columns import metadata, one_of, required, stamped

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("run_id", sa.BigInteger, sa.Identity(), primary_key=True),
    required("model", sa.Text),
    # NULL for the patient record, which has no version.
    sa.Column("model_version", sa.Text, sa.ForeignKey("model_versions.model_version")),
    required("status", sa.Text),
    required("as_of", sa.Date),
    stamped("started_at"),
    sa.Column("finished_at", sa.DateTime(timezone=True)),
    required("scored", sa.BigInteger, server_default="0"),
    required("not_scored", sa.BigInteger, server_default="0"),
    required("unchanged", sa.BigInteger, server_default="0"),
    required("withdrawn", sa.BigInteger, server_default="0"),
    required("orphans", sa.BigInteger, server_default="0"),
    sa.Column("error", sa.Text),
    # What else is worth knowing, such as impossible values, each with its count.
    required("remarks", JSONB, server_default="{}"),
    # In a full run, or one that carries it on: no result of a run before this one is reused.
    required("since_run", sa.BigInteger, server_default="0"),
    sa.Column("source_rows", JSONB),
    sa.Column("data_through", sa.Date),
    sa.Column("next_due", sa.DateTime(timezone=True)),
    # A checksum of the settings that say who has a condition. If it changes, the run is full.
    sa.Column("definitions", sa.Text),
    one_of("status", "running", "succeeded", "failed", "interrupted"),
)

# How the subjects that a run scored compare with the training data.
drift = sa.Table(
    "drift",
    metadata,
    sa.Column("run_id", sa.BigInteger, sa.ForeignKey("runs.run_id"), primary_key=True),
    sa.Column("input", sa.Text, primary_key=True),
    required("subjects", sa.BigInteger),
    sa.Column("mean", sa.Double),
    sa.Column("training_mean", sa.Double),
    required("psi", sa.Double),
    required("shifted", sa.Boolean),
)

# The batches that a run has yet to score.
work = sa.Table(
    "work",
    metadata,
    sa.Column("run_id", sa.BigInteger, primary_key=True),
    sa.Column("batch", sa.BigInteger, primary_key=True),
    required("subjects", ARRAY(sa.Text)),
    required("records", sa.BigInteger),
)

# A hash of the records that each subject was last scored on.
fingerprints = sa.Table(
    "fingerprints",
    metadata,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("subject_id", sa.Text, primary_key=True),
    required("patient_id", sa.Text),
    # NULL for a subject that failed, so that it is tried again.
    sa.Column("fingerprint", sa.BigInteger),
    # The part that is from the source which the model learns from.
    required("own", sa.BigInteger),
    required("model_version", sa.Text),
    required("run_id", sa.BigInteger),
)

# When each scheduled evaluation and training was last due and done.
scheduled = sa.Table(
    "scheduled",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    required("due", sa.DateTime(timezone=True)),
)
