"""Visits with their diagnoses, drugs and costs. What is both billed and charted gets one row."""

import polars as pl

from scoring.contract.frames import Records
from scoring.demo.charts import INGREDIENTS
from scoring.demo.omop.columns import PERSON, ROW, concept

_SETTINGS = {"outpatient": 9202, "inpatient": 9201, "pharmacy": 581458}
# Concepts for where a condition was recorded, and for its status.
_CLAIM, _ENCOUNTER_RECORD, _PROBLEM_LIST = 32810, 32827, 32840
_RESOLVED = 32906
_KEYS = ("person_id", "visit_occurrence_id")


def care_tables(records: Records) -> dict[str, pl.DataFrame]:
    """A reversed claim is left out, and a denied one has no cost."""
    lines = records["claims"].remove(status="reversed")
    lines = lines.with_columns(PERSON, visit_occurrence_id=pl.col("claim_id").rank("dense"))
    visits = lines.filter(line_number=1)
    return {
        "visit_occurrence": visits.select(
            *_KEYS,
            visit_concept_id=pl.col("setting").replace_strict(_SETTINGS, return_dtype=pl.Int64),
            visit_start_date="start_date",
            visit_end_date="end_date",
        ),
        "condition_occurrence": _conditions(visits, records["conditions"]),
        "drug_exposure": _drugs(visits, records["medications"]),
        "cost": lines.filter(status="paid").select(
            cost_event_id="visit_occurrence_id",
            cost_domain_id=pl.lit("Visit"),
            total_paid="paid_amount",
            paid_by_payer="paid_amount",
            total_cost="paid_amount",
        ),
    }


def stays_of(visits: pl.DataFrame) -> pl.DataFrame:
    stays = visits.filter(visit_concept_id=_SETTINGS["inpatient"])
    return stays.group_by("person_id", day="visit_start_date").agg(pl.min("visit_occurrence_id"))


def _conditions(visits: pl.DataFrame, chart: pl.DataFrame) -> pl.DataFrame:
    billed = visits.explode("diagnosis_codes", keep_nulls=False, empty_as_null=False).select(
        *_KEYS, day="start_date", code=concept("diagnosis_system", "diagnosis_codes")
    )
    charted = chart.select(
        PERSON,
        "status",
        day="condition_date",
        code=concept("code_system", "code"),
        origin=pl.when(pl.col("setting").is_null())
        .then(_PROBLEM_LIST)
        .otherwise(_ENCOUNTER_RECORD),
    )
    return _merged(billed, charted).select(
        *_KEYS,
        condition_occurrence_id=ROW,
        condition_concept_id=0,
        condition_source_concept_id="code",
        condition_start_date="day",
        condition_type_concept_id=pl.col("origin").fill_null(_CLAIM),
        condition_status_concept_id=pl.when(status="resolved").then(_RESOLVED).otherwise(0),
    )


def _drugs(visits: pl.DataFrame, orders: pl.DataFrame) -> pl.DataFrame:
    fills = visits.explode("drug_codes", keep_nulls=False, empty_as_null=False).select(
        *_KEYS, day="start_date", code="drug_codes"
    )
    atc = {name: code for code, (name, _) in INGREDIENTS.items()}
    ordered = orders.select(
        PERSON, "end_date", "name", day="start_date", code=pl.col("name").replace_strict(atc)
    )
    return _merged(fills, ordered).select(
        *_KEYS,
        drug_exposure_id=ROW,
        drug_concept_id=0,
        drug_source_concept_id="ATC " + pl.col("code"),
        drug_source_value="name",
        drug_exposure_start_date="day",
        drug_exposure_end_date="end_date",
    )


def _merged(billed: pl.DataFrame, charted: pl.DataFrame) -> pl.DataFrame:
    """Rows of one `person_id`, `day` and `code` pair off in turn."""
    event = ["person_id", "day", "code"]
    turn = pl.int_range(pl.len()).over(event)
    return billed.with_columns(turn=turn).join(
        charted.with_columns(turn=turn),
        on=[*event, "turn"],
        how="full",
        coalesce=True,
        maintain_order="left_right",
    )
