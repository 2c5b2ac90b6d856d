"""The patient record's tables. See scoring/contract/record.py."""

import sqlalchemy as sa

from scoring.db.schema.columns import metadata, required

_OWNER = {"model": "record"}

conditions = sa.Table(
    "conditions",
    metadata,
    sa.Column("patient_id", sa.Text, primary_key=True),
    sa.Column("condition", sa.Text, primary_key=True),
    required("status", sa.Text),
    required("since", sa.Date),
    required("evidence", sa.Text),
    required("in_exams", sa.Boolean),
    required("in_problem_list", sa.Boolean),
    required("in_claims", sa.Boolean),
    required("in_drugs", sa.Boolean),
    required("in_notes", sa.Boolean),
    # Every score is checked against these few.
    sa.Index(
        "conditions_palliative",
        "patient_id",
        postgresql_where=sa.text("condition = 'palliative_care'"),
    ),
    info=_OWNER,
)

# See scoring/patient/gaps/rules.py.
gaps = sa.Table(
    "gaps",
    metadata,
    sa.Column("patient_id", sa.Text, primary_key=True),
    sa.Column("gap", sa.Text, primary_key=True),
    sa.Column("condition", sa.Text, primary_key=True),
    required("evidence", sa.Text),
    required("evidence_date", sa.Date),
    sa.Column("note_id", sa.Text),
    sa.Column("guideline", sa.Text),
    sa.Column("priority", sa.SmallInteger),
    sa.Column("opens_on", sa.Date),
    required("closes_on", sa.Date),
    info=_OWNER,
)

attendance = sa.Table(
    "attendance",
    metadata,
    sa.Column("patient_id", sa.Text, primary_key=True),
    sa.Column("last_contact", sa.Date),
    # NULL where the coverage has no end, or there is none.
    sa.Column("covered_until", sa.Date),
    info=_OWNER,
)

# See scoring/patient/deaths.py. A date that the site has since corrected is believed at once.
false_deaths = sa.Table(
    "false_deaths",
    metadata,
    sa.Column("patient_id", sa.Text, primary_key=True),
    required("death_date", sa.Date),
    info=_OWNER,
)

# One row, if many periods of coverage end only because the records do. An end on this day or
# later then says nothing. sql/coverage_cutoff.sql has the rule.
coverage_cutoff = sa.Table("coverage_cutoff", metadata, required("day", sa.Date))
