"""The tables of the models' details. See scoring/contract/details.py.

Each has its model's subject key and `patient_id`, and names that model in its `info`. If it has
`model_version` and `run_id`, the run fills them in.
"""

import sqlalchemy as sa

from scoring.contract.details import Detail
from scoring.db.schema.columns import metadata, required
from scoring.errors import NightroundsError

mentions = sa.Table(
    "mentions",
    metadata,
    required("note_id", sa.Text),
    required("patient_id", sa.Text),
    required("start_offset", sa.Integer),
    required("end_offset", sa.Integer),
    required("factor", sa.Text),
    required("kind", sa.Text),
    required("assertion", sa.Text),
    required("subject", sa.Text),
    required("time_attribute", sa.Text),
    required("text", sa.Text),
    sa.Column("value", sa.Text),
    sa.Column("measure", sa.Text),
    sa.Column("unit", sa.Text),
    sa.Column("section", sa.Text),
    sa.Column("cue", sa.Text),
    sa.Column("abnormal", sa.Boolean),
    required("model_version", sa.Text),
    required("run_id", sa.BigInteger),
    sa.PrimaryKeyConstraint("note_id", "start_offset", "factor"),
    sa.Index("mentions_patient", "patient_id"),
    info={"model": "notes"},
)

passages = sa.Table(
    "passages",
    metadata,
    required("note_id", sa.Text),
    required("patient_id", sa.Text),
    required("rank", sa.SmallInteger),
    required("contribution", sa.Double),
    required("start_offset", sa.Integer),
    required("end_offset", sa.Integer),
    required("text", sa.Text),
    sa.PrimaryKeyConstraint("note_id", "rank"),
    sa.Index("passages_patient", "patient_id"),
    info={"model": "notes"},
)


def detail_table(model: str, detail: Detail) -> sa.Table:
    """Another model's table is refused, since each would withdraw the other's rows."""
    table = metadata.tables.get(f"{metadata.schema}.{detail.table}")
    if table is None or table.info.get("model") != model:
        raise NightroundsError(
            f"The {model} model has no table {detail.table} in scoring/db/schema/details.py."
        )
    return table
