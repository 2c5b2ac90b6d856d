"""The columns that we read of each OMOP table. A site may lack one that ends in a question mark."""

from typing import NamedTuple

REQUIRED_TABLES = ("person", "concept")
_COLUMNS = {
    "person": "",
    "concept": "",
    "concept_ancestor": "ancestor_concept_id descendant_concept_id min_levels_of_separation",
    "death": "person_id death_date",
    "care_site": "care_site_id care_site_name",
    "provider": "provider_id provider_name",
    "observation_period": "person_id observation_period_start_date observation_period_end_date",
    "visit_occurrence": """
        visit_occurrence_id person_id visit_concept_id visit_start_date visit_end_date""",
    "condition_occurrence": """
        condition_occurrence_id person_id visit_occurrence_id condition_start_date
        condition_concept_id condition_source_concept_id
        condition_type_concept_id? condition_status_concept_id?""",
    "drug_exposure": """
        drug_exposure_id person_id visit_occurrence_id drug_exposure_start_date
        drug_concept_id drug_source_concept_id drug_exposure_end_date? drug_source_value?""",
    "procedure_occurrence": """
        procedure_occurrence_id person_id procedure_date visit_occurrence_id?""",
    "device_exposure": """
        device_exposure_id person_id device_exposure_start_date visit_occurrence_id?""",
    "measurement": """
        measurement_id person_id measurement_date measurement_concept_id value_as_number
        unit_concept_id unit_source_value visit_occurrence_id? operator_concept_id?
        value_as_concept_id? value_source_value?
        measurement_source_concept_id? measurement_source_value?""",
    "observation": """
        observation_id person_id observation_date observation_concept_id value_as_concept_id
        value_as_number? value_as_string? value_source_value? unit_concept_id? unit_source_value?
        visit_occurrence_id? observation_source_concept_id? observation_source_value?""",
    "note": "note_id person_id note_date note_title note_text",
    "cost": "cost_event_id cost_domain_id total_paid paid_by_payer? total_cost?",
}
# A column's type follows from the first of these that its name ends in. Any other is text.
_TYPES = {
    ("cost_domain_id",): "text",
    ("_id", "_separation"): "integer",
    ("_date",): "date",
    ("_number", "_paid", "_payer", "_cost"): "numeric",
}


class OmopColumn(NamedTuple):
    name: str
    kind: str
    optional: bool


def _column(written: str) -> OmopColumn:
    name = written.removesuffix("?")
    kind = next((kind for endings, kind in _TYPES.items() if name.endswith(endings)), "text")
    return OmopColumn(name, kind, optional=written.endswith("?"))


TABLES = {table: [_column(one) for one in listed.split()] for table, listed in _COLUMNS.items()}
