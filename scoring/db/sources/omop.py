"""Our sources as queries on an OMOP CDM 5.3 or 5.4 schema. They are in sql/omop/."""

from collections.abc import Iterable
from string import Formatter

from psycopg import sql
from sqlalchemy import Connection

from scoring.contract.measurements import MEASUREMENTS
from scoring.contract.snomed import SNOMED_TO_ICD10
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.errors import NightroundsError

_REQUIRED = ("person", "concept")
# The columns that we read from each of the other tables. One that a site lacks counts as empty.
_OPTIONAL = {
    "death": "person_id death_date",
    "care_site": "care_site_id care_site_name",
    "provider": "provider_id provider_name",
    "observation_period": "person_id observation_period_start_date observation_period_end_date",
    "measurement": "measurement_id person_id measurement_concept_id measurement_date "
    "value_as_number unit_concept_id unit_source_value",
    "observation": "observation_id person_id observation_concept_id observation_date "
    "value_as_number value_as_concept_id value_as_string",
    "note": "note_id person_id note_date note_title note_text",
    "visit_occurrence": "visit_occurrence_id person_id visit_concept_id visit_start_date "
    "visit_end_date",
    "condition_occurrence": "person_id condition_occurrence_id condition_concept_id "
    "condition_source_concept_id condition_start_date visit_occurrence_id",
    "drug_exposure": "drug_exposure_id person_id drug_concept_id drug_source_concept_id "
    "drug_exposure_start_date visit_occurrence_id",
    "cost": "cost_event_id cost_domain_id total_paid paid_by_payer total_cost",
    "concept_ancestor": "ancestor_concept_id descendant_concept_id min_levels_of_separation",
}
_TYPES = {"date": "date", "id": "integer", "separation": "integer"}
_NUMBERS = ("value_as_number", "total_paid", "paid_by_payer", "total_cost")
_MEASURES = [measurement.name for measurement in MEASUREMENTS]


def select(connection: Connection, schema: str, source: str) -> sql.Composed:
    template = query(f"omop/{source}")
    parts: dict[str, sql.Composable] = {
        "loinc": _values((code, entry.name) for entry in MEASUREMENTS for code in entry.loinc),
        "units": _values(
            (entry.name, unit, *conversion)
            for entry in MEASUREMENTS
            for unit, conversion in entry.conversions.items()
        ),
        "snomed": _values((code,) for code in SNOMED_TO_ICD10),
        "measures": sql.SQL(", ").join(
            sql.SQL("CASE attribute WHEN {} THEN value END AS {}").format(n, sql.Identifier(n))
            for n in (*_MEASURES, "smoking", "exercise", "drinking", "hypertension", "diabetes")
        ),
    }
    for _, name, *_ in Formatter().parse(template.as_string()):
        if name and name not in parts:
            parts[name] = _table(connection, schema, name)
    return template.format(**parts)


def _table(connection: Connection, schema: str, name: str) -> sql.Composable:
    table = sql.Identifier(schema, name)
    [(found,)] = driver(connection).execute("SELECT to_regclass(%s)", [table.as_string()])
    if found:
        return table
    if name in _REQUIRED:
        raise NightroundsError(f"There is no table {schema}.{name}. Check omop_schema.")
    columns = (
        f"NULL::{'numeric' if c in _NUMBERS else _TYPES.get(c.rpartition('_')[2], 'text')} AS {c}"
        for c in _OPTIONAL[name].split()
    )
    empty = ", ".join(columns).replace("integer AS cost_domain_id", "text AS cost_domain_id")
    return sql.SQL(f"(SELECT {empty} WHERE false)")


def _values(rows: Iterable[tuple[object, ...]]) -> sql.Composable:
    listed = (sql.SQL("({})").format(sql.SQL(", ").join(map(sql.Literal, row))) for row in rows)
    return sql.SQL("VALUES ") + sql.SQL(", ").join(listed)
