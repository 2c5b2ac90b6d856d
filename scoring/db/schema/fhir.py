"""What `import` remembers of FHIR resources, for the exports that update them or refer to them."""

import sqlalchemy as sa

from scoring.db.schema.columns import metadata

_NAME = sa.Text(collation="C")

# The columns are described with `Entry`, in intake/fhir/ledger.py.
fhir_resources = sa.Table(
    "fhir_resources",
    metadata,
    sa.Column("reference", _NAME, primary_key=True),
    sa.Column("patient_id", sa.Text),
    sa.Column("updated", sa.Double),
    sa.Column("parts", sa.Integer),
    sa.Column("aliases", sa.Text),
    sa.Column("first_day", sa.Date),
    sa.Column("last_day", sa.Date),
    sa.Column("setting", sa.Text),
    sa.Column("code_system", sa.Text),
    sa.Column("code", sa.Text),
    sa.Column("name", sa.Text),
    sa.Column("links", sa.Text),
    sa.Column("lacks", sa.Text),
    sa.Column("body", sa.Text),
)

# The resources' aliases again, to find them by.
fhir_aliases = sa.Table(
    "fhir_aliases",
    metadata,
    sa.Column("alias", _NAME, primary_key=True),
    sa.Column("reference", _NAME, primary_key=True),
    sa.Column("patient_id", sa.Text),
)
