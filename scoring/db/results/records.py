"""The scores of single records, such as notes. Each function runs in the caller's transaction."""

import polars as pl
from sqlalchemy import Connection, any_, column, select

from scoring.contract.frames import SCORES
from scoring.contract.model import Model
from scoring.db.arrays import array_of
from scoring.db.bulk import read_frame, write_frame
from scoring.db.files import statement
from scoring.db.schema import record_scores
from scoring.db.statements import execute_sql, lock_until_commit

_ROLLED_UP = pl.Schema(
    {
        "record_id": pl.String(),
        **{name: kind for name, kind in SCORES.items() if name != "subject_id"},
        "model_version": pl.String(),
        "run_id": pl.Int64(),
    }
)


def replace(
    connection: Connection, model: Model, records: list[str], scores: pl.DataFrame
) -> list[str]:
    """Give some records these scores. Gives the patients whom they belong to, or belonged to."""
    withdrawal = record_scores.delete().where(
        record_scores.c.record_id == any_(array_of(records)),
        record_scores.c.outcome.in_(model.outcome_names),
    )
    earlier_patients = connection.scalars(withdrawal.returning(record_scores.c.patient_id)).all()
    write_frame(connection, record_scores, scores.drop("facts"))
    return sorted({*earlier_patients, *scores["patient_id"]})


def roll_up(connection: Connection, model: Model, patients: list[str]) -> pl.DataFrame:
    """The patients' own scores, from those of their records. sql/roll_up.sql has the rule."""
    # A record that moved puts its patient in two batches. The later must see the earlier.
    lock_until_commit(connection, f"roll-up {model.name}")
    # On a first night the tables have no statistics. The planner would expect one row, and work
    # out every patient's facts again for each patient.
    execute_sql(connection, "SET LOCAL enable_nestloop = off")
    forecasts = [outcome.name for outcome in model.outcomes if outcome.forecast]
    rolled_up = statement("roll_up").bindparams(
        array_of(patients, name="patients"),
        array_of(model.outcome_names, name="outcomes"),
        array_of(forecasts, name="forecasts"),
    )
    rows = rolled_up.columns(*map(column, _ROLLED_UP)).subquery()
    return read_frame(connection, select(rows), _ROLLED_UP)
