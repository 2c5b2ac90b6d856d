"""The declared tables. A test holds the migrations to these and to sql/views/."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSON, JSONB

from scoring.contract.sources import CORRECTIONS, SOURCES, Kind, Source

metadata = sa.MetaData(schema="nightrounds")

_NOT_TEXT: dict[Kind, sa.types.TypeEngine[Any]] = {
    "date": sa.Date(),
    "number": sa.Double(),
    "money": sa.Numeric(),
    "integer": sa.Integer(),
    "flag": sa.Boolean(),
    "codes": ARRAY(sa.Text),
}


def _required(name: str, kind: Any, *extras: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, *extras, nullable=False, **options)


def _one_of(name: str, *choices: str) -> sa.CheckConstraint:
    return sa.CheckConstraint(sa.column(name).in_(choices))


def _now(name: str) -> sa.Column[Any]:
    return _required(name, sa.DateTime(timezone=True), server_default=sa.func.now())


def _source_table(source: Source, schema: str) -> sa.Table:
    # No foreign keys: a warehouse loads and truncates its tables in any order.
    parts: list[Any] = []
    for column in source.columns:
        parts.append(
            sa.Column(
                column.name,
                _NOT_TEXT.get(column.kind, sa.Text()),
                nullable=not (column.required or column.name in source.key),
                server_default=column.default,
            )
        )
        if column.choices:
            parts.append(_one_of(column.name, *column.choices))
        if column.kind == "date":
            parts.append(sa.CheckConstraint(f"{column.name} BETWEEN '0001-01-01' AND '9999-12-31'"))
    parts.append(sa.PrimaryKeyConstraint(*source.key))
    if source.names_a_patient and source.key[0] != "patient_id":
        parts.append(sa.Index(f"{source.name}_patient", "patient_id"))
    return sa.Table(source.name, metadata, *parts, schema=schema)


source_tables = {name: _source_table(source, "ehr") for name, source in SOURCES.items()}
corrections = _source_table(CORRECTIONS, "nightrounds")

outcomes = sa.Table(
    "outcomes",
    metadata,
    sa.Column("outcome", sa.Text, primary_key=True),
    _required("model", sa.Text),
    _required("subjects", sa.Text),
)

model_versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("model_version", sa.Text, primary_key=True),
    _required("model", sa.Text),
    _required("status", sa.Text),
    _required("synthetic", sa.Boolean),
    _now("trained_at"),
    sa.Column("activated_at", sa.DateTime(timezone=True)),
    _required("format", sa.Integer),
    _required("card", JSONB),
    # Text, since jsonb would rewrite it and the checksum covers its bytes.
    _required("state", sa.Text),
    _required("weights", sa.LargeBinary),
    _required("checksum", sa.Text),
    _one_of("status", "candidate", "active", "retired"),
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
    _required("model_version", sa.Text, sa.ForeignKey("model_versions.model_version")),
    _required("action", sa.Text),
    _required("by_whom", sa.Text),
    _now("at"),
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
    _required("validation", JSONB),
)

scheduled = sa.Table(
    "scheduled",
    metadata,
    sa.Column("job", sa.Text, primary_key=True),
    _required("due", sa.DateTime(timezone=True)),
)

runs = sa.Table(
    "runs",
    metadata,
    sa.Column("run_id", sa.BigInteger, sa.Identity(), primary_key=True),
    _required("model", sa.Text),
    _required("model_version", sa.Text, sa.ForeignKey("model_versions.model_version")),
    _required("status", sa.Text),
    _required("as_of", sa.Date),
    _now("started_at"),
    sa.Column("finished_at", sa.DateTime(timezone=True)),
    *(
        _required(count, sa.BigInteger, server_default="0")
        for count in ("scored", "not_scored", "unchanged", "withdrawn", "orphans")
    ),
    sa.Column("error", sa.Text),
    # What else is worth knowing, such as impossible values, each with its count.
    _required("remarks", JSONB, server_default="{}"),
    # In a full run, or one that carries it on: results of runs before this one do not stand.
    _required("since_run", sa.BigInteger, server_default="0"),
    sa.Column("source_rows", JSONB),
    sa.Column("data_through", sa.Date),
    sa.Column("next_due", sa.DateTime(timezone=True)),
    _one_of("status", "running", "succeeded", "failed", "interrupted"),
)

# Where the records that are scored come from. A command with other settings stops.
sources_in_use = sa.Table(
    "sources_in_use",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    _required("place", sa.Text),
    sa.Column("checksum", sa.Text),
)

# How much was usable in the sources at each recent run. The reader is a model, or the roster.
source_counts = sa.Table(
    "source_counts",
    metadata,
    sa.Column("number", sa.BigInteger, sa.Identity(), primary_key=True),
    _required("reader", sa.Text),
    _now("counted_at"),
    _required("counts", JSONB),
)

# How the subjects that a run scored compare with the training data.
drift = sa.Table(
    "drift",
    metadata,
    sa.Column("run_id", sa.BigInteger, sa.ForeignKey("runs.run_id"), primary_key=True),
    sa.Column("input", sa.Text, primary_key=True),
    _required("subjects", sa.BigInteger),
    sa.Column("mean", sa.Double),
    sa.Column("training_mean", sa.Double),
    _required("psi", sa.Double),
    _required("shifted", sa.Boolean),
)

# The batches that a run has yet to score.
work = sa.Table(
    "work",
    metadata,
    sa.Column("run_id", sa.BigInteger, primary_key=True),
    sa.Column("batch", sa.BigInteger, primary_key=True),
    _required("subjects", ARRAY(sa.Text)),
    _required("records", sa.BigInteger),
)

fingerprints = sa.Table(
    "fingerprints",
    metadata,
    sa.Column("model", sa.Text, primary_key=True),
    sa.Column("subject_id", sa.Text, primary_key=True),
    _required("patient_id", sa.Text),
    # NULL for a subject that failed, so that it is tried again.
    sa.Column("fingerprint", sa.BigInteger),
    # The part that is from the source which the model learns from.
    _required("own", sa.BigInteger),
    _required("model_version", sa.Text),
    _required("run_id", sa.BigInteger),
)

roster = sa.Table(
    "roster",
    metadata,
    *(sa.Column(c.name, c.type, primary_key=c.primary_key) for c in source_tables["patients"].c),
)


def _result_columns() -> list[sa.Column[Any]]:
    return [
        _required("patient_id", sa.Text),
        _required("outcome", sa.Text),
        sa.Column("probability", sa.Double),
        sa.Column("category", sa.SmallInteger),
        sa.Column("category_label", sa.Text),
        sa.Column("horizon_years", sa.SmallInteger),
        sa.Column("index_date", sa.Date),
        sa.Column("reason", sa.Text),
        _required("model_version", sa.Text),
        _required("run_id", sa.BigInteger),
        sa.Column("flags", sa.Text),
        # Not jsonb, which takes longer to write than the rest of the row.
        sa.Column("reasons", JSON),
    ]


def _score_columns() -> list[sa.Column[Any]]:
    return [
        *_result_columns(),
        sa.Column("note_id", sa.Text),
        _now("scored_at"),
        sa.Column("previous_category", sa.SmallInteger),
        sa.Column("previous_probability", sa.Double),
        sa.Column("cause", sa.Text),
    ]


def _score_or_reason() -> list[sa.CheckConstraint]:
    rules = ("probability BETWEEN 0 AND 1", "(probability IS NULL) <> (reason IS NULL)")
    return [sa.CheckConstraint(rule) for rule in rules]


# Current rows stand apart from history, so that lookups stay fast as the years pass.
scores = sa.Table(
    "scores",
    metadata,
    _required("score_id", sa.BigInteger, sa.Identity()),
    *_score_columns(),
    sa.Column("facts", JSONB),
    sa.PrimaryKeyConstraint("patient_id", "outcome"),
    *_score_or_reason(),
)

score_history = sa.Table(
    "score_history",
    metadata,
    _required("score_id", sa.BigInteger),
    *_score_columns(),
    _now("replaced_at"),
    sa.Index("score_history_patient", "patient_id"),
    sa.Index("score_history_replaced", "replaced_at", postgresql_using="brin"),
)

note_scores = sa.Table(
    "note_scores",
    metadata,
    sa.Column("note_id", sa.Text, primary_key=True),
    *_result_columns(),
    *_score_or_reason(),
    sa.Index("note_scores_patient", "patient_id"),
)

months = sa.Table(
    "months",
    metadata,
    sa.Column("month", sa.Date, primary_key=True),
    sa.Column("outcome", sa.Text, primary_key=True),
    sa.Column("category", sa.SmallInteger, primary_key=True),
    _required("category_label", sa.Text),
    _required("patients", sa.BigInteger),
    _required("mean_probability", sa.Double),
)

mentions = sa.Table(
    "mentions",
    metadata,
    _required("note_id", sa.Text),
    _required("patient_id", sa.Text),
    _required("start_offset", sa.Integer),
    _required("end_offset", sa.Integer),
    *(
        _required(name, sa.Text)
        for name in ("factor", "kind", "assertion", "subject", "time_attribute", "text")
    ),
    *(sa.Column(name, sa.Text) for name in ("value", "measure", "unit", "section", "cue")),
    sa.Column("abnormal", sa.Boolean),
    _required("model_version", sa.Text),
    _required("run_id", sa.BigInteger),
    sa.PrimaryKeyConstraint("note_id", "start_offset", "factor"),
    sa.Index("mentions_patient", "patient_id"),
)

passages = sa.Table(
    "passages",
    metadata,
    _required("note_id", sa.Text),
    _required("patient_id", sa.Text),
    _required("rank", sa.SmallInteger),
    _required("contribution", sa.Double),
    _required("start_offset", sa.Integer),
    _required("end_offset", sa.Integer),
    _required("text", sa.Text),
    sa.PrimaryKeyConstraint("note_id", "rank"),
    sa.Index("passages_patient", "patient_id"),
)

# A row here marks the database as the demo's.
demo = sa.Table(
    "demo",
    metadata,
    _required("patients", sa.Integer),
    _required("seed", sa.BigInteger),
    _required("last_day", sa.Date),
)
