"""The source tables, and what we keep about the sources."""

from typing import Any

import sqlalchemy as sa
from sqlalchemy.dialects.postgresql import ARRAY, JSONB

from scoring.contract.sources import CORRECTIONS, EHR_TABLES, STATEMENTS, Column, Kind, Source
from scoring.db.schema.columns import metadata, one_of, required, stamped

_NOT_TEXT: dict[Kind, sa.types.TypeEngine[Any]] = {
    "date": sa.Date(),
    "number": sa.Double(),
    "money": sa.Numeric(),
    "integer": sa.Integer(),
    "flag": sa.Boolean(),
    "codes": ARRAY(sa.Text),
}


def sql_type(column: Column) -> sa.types.TypeEngine[Any]:
    return _NOT_TEXT.get(column.kind, sa.Text())


def _source_table(source: Source, schema: str) -> sa.Table:
    # No foreign keys: a warehouse loads and truncates its tables in any order.
    parts: list[Any] = []
    for column in source.columns:
        parts.append(
            sa.Column(
                column.name,
                sql_type(column),
                nullable=not (column.required or column.name in source.key),
                server_default=column.default,
            )
        )
        if column.choices:
            parts.append(one_of(column.name, *column.choices))
        if column.kind == "date":
            parts.append(sa.CheckConstraint(f"{column.name} BETWEEN '0001-01-01' AND '9999-12-31'"))
    parts.append(sa.PrimaryKeyConstraint(*source.key))
    if source.names_a_patient and source.key[0] != "patient_id":
        parts.append(sa.Index(f"{source.name}_patient", "patient_id"))
    return sa.Table(source.name, metadata, *parts, schema=schema)


source_tables = {name: _source_table(source, "ehr") for name, source in EHR_TABLES.items()}
corrections = _source_table(CORRECTIONS, "nightrounds")

# A copy of a site's own patient list, for the views to join.
roster = sa.Table(
    "roster",
    metadata,
    *(
        sa.Column(column.name, column.type, primary_key=column.primary_key)
        for column in source_tables["patients"].columns
    ),
)

# For one clinician's list in reporting.outreach.
sa.Index("patients_clinician", source_tables["patients"].c.clinician)
sa.Index("roster_clinician", roster.c.clinician)

# A view, in sql/views/: the roster if it has rows, or else ehr.patients.
known_patients = sa.table("patients", sa.column("patient_id", sa.Text), schema="nightrounds")

# Another view there, on the notes model's mentions.
statements = sa.table(
    STATEMENTS.name,
    *(sa.column(one.name, sql_type(one)) for one in STATEMENTS.columns),
    schema="nightrounds",
)

# Where the records that are scored come from. A command with other settings stops.
sources_in_use = sa.Table(
    "sources_in_use",
    metadata,
    sa.Column("source", sa.Text, primary_key=True),
    required("place", sa.Text),
    sa.Column("checksum", sa.Text),
)

# How much was usable in the sources at each recent run. The reader is a model, or the roster.
source_counts = sa.Table(
    "source_counts",
    metadata,
    sa.Column("number", sa.BigInteger, sa.Identity(), primary_key=True),
    required("reader", sa.Text),
    stamped("counted_at"),
    required("counts", JSONB),
)

# A row here marks the database as the demo's.
demo = sa.Table(
    "demo",
    metadata,
    required("patients", sa.Integer),
    required("seed", sa.BigInteger),
    required("last_day", sa.Date),
)
