"""Our sources as queries on an OMOP CDM 5.3 or 5.4 schema.

Each is a template in sql/omop/. A {name} in it is one of the lists below, or a table of the CDM.
"""

from collections.abc import Iterable
from string import Formatter

import sqlalchemy as sa
from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.snomed import SNOMED_TO_ICD10
from scoring.db.files import query
from scoring.errors import NightroundsError

# A site may lack any of these tables, which then counts as empty. Here are the columns that we
# read of each, by type. Any other table is required.
_OPTIONAL_TABLES = {
    "death": {"integer": "person_id", "date": "death_date"},
    "care_site": {"integer": "care_site_id", "text": "care_site_name"},
    "provider": {"integer": "provider_id", "text": "provider_name"},
    "observation_period": {
        "integer": "person_id",
        "date": "observation_period_start_date observation_period_end_date",
    },
    "measurement": {
        "integer": "measurement_id person_id measurement_concept_id unit_concept_id",
        "date": "measurement_date",
        "numeric": "value_as_number",
        "text": "unit_source_value",
    },
    "observation": {
        "integer": "observation_id person_id observation_concept_id value_as_concept_id",
        "date": "observation_date",
        "numeric": "value_as_number",
        "text": "value_as_string",
    },
    "note": {"integer": "note_id person_id", "date": "note_date", "text": "note_title note_text"},
    "visit_occurrence": {
        "integer": "visit_occurrence_id person_id visit_concept_id",
        "date": "visit_start_date visit_end_date",
    },
    "condition_occurrence": {
        "integer": "condition_occurrence_id person_id visit_occurrence_id "
        "condition_concept_id condition_source_concept_id",
        "date": "condition_start_date",
    },
    "drug_exposure": {
        "integer": "drug_exposure_id person_id visit_occurrence_id "
        "drug_concept_id drug_source_concept_id",
        "date": "drug_exposure_start_date",
    },
    "cost": {
        "integer": "cost_event_id",
        "numeric": "total_paid paid_by_payer total_cost",
        "text": "cost_domain_id",
    },
    "concept_ancestor": {
        "integer": "ancestor_concept_id descendant_concept_id min_levels_of_separation"
    },
}
# The columns of `visits` that are answers to questions, and no measurements.
_ANSWERS = ("smoking", "exercise", "drinking", "hypertension", "diabetes")


def select(connection: Connection, schema: str, source: str) -> str:
    """The source's query on this schema."""
    template = query(f"omop/{source}")
    parts = _lists()
    for _, name, *_ in Formatter().parse(template.as_string()):
        if name and name not in parts:
            parts[name] = _table(connection, schema, name)
    return template.format(**parts).as_string()


def _lists() -> dict[str, sql.Composable]:
    """What the queries need to know from the contract."""
    loinc = []
    units = []
    for entry in MEASUREMENTS:
        loinc += [(code, entry.name) for code in entry.loinc]
        units += [(entry.name, unit, *conversion) for unit, conversion in entry.conversions.items()]
    attributes = [entry.name for entry in MEASUREMENTS] + list(_ANSWERS)
    pivot = sql.SQL("CASE attribute WHEN {} THEN value END AS {}")
    columns = [pivot.format(name, sql.Identifier(name)) for name in attributes]
    return {
        "loinc": _values(loinc),
        "units": _values(units),
        "snomed": _values((code,) for code in SNOMED_TO_ICD10),
        "measures": sql.SQL(", ").join(columns),
    }


def _values(rows: Iterable[tuple[object, ...]]) -> sql.Composable:
    listed = (sql.SQL("({})").format(sql.SQL(", ").join(map(sql.Literal, row))) for row in rows)
    return sql.SQL("VALUES ") + sql.SQL(", ").join(listed)


def _table(connection: Connection, schema: str, name: str) -> sql.Composable:
    table = sql.Identifier(schema, name)
    if connection.scalar(sa.select(sa.func.to_regclass(table.as_string()))):
        return table
    if name not in _OPTIONAL_TABLES:
        raise NightroundsError(f"There is no table {schema}.{name}. Check omop_schema.")
    nulls = []
    for kind, columns in _OPTIONAL_TABLES[name].items():
        nulls += [f"NULL::{kind} AS {column}" for column in columns.split()]
    return sql.SQL(f"(SELECT {', '.join(nulls)} WHERE false)")
