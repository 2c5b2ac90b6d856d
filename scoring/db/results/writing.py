"""Writing results and their fingerprints. Each function runs in the caller's transaction."""

from datetime import date, timedelta

import polars as pl
from psycopg import sql
from sqlalchemy import Connection, delete, func, select

from scoring.contract.frames import Results
from scoring.contract.model import Model
from scoring.contract.sources import PATIENTS
from scoring.db import schema
from scoring.db.bulk import column_list, identifier, read_frame, text_array, write_frame
from scoring.db.connection import driver
from scoring.db.files import query
from scoring.db.results.publishing import publish


def replace(
    connection: Connection,
    model: Model,
    subjects: list[str],
    results: Results,
    fingerprints: pl.DataFrame,
    version: str,
    run_id: int,
) -> None:
    """Give some subjects these results. Those that have none are withdrawn."""
    raw, chosen = driver(connection), text_array(subjects)
    made_by = {"model_version": pl.lit(version), "run_id": pl.lit(run_id)}
    forget = "DELETE FROM nightrounds.fingerprints WHERE model = {} AND subject_id = ANY({})"
    raw.execute(sql.SQL(forget).format(model.name, chosen))
    stamped = fingerprints.with_columns(model=pl.lit(model.name), **made_by)
    write_frame(connection, identifier(schema.fingerprints), stamped)
    scores = results.scores.rename({"subject_id": "note_id"}).with_columns(**made_by)
    if model.subjects == PATIENTS:
        publish(connection, model, chosen, scores.with_columns(note_id=pl.lit(None, pl.String)))
        return

    mentions = results.details.get("mentions", pl.DataFrame())
    earlier = [patient for (patient,) in raw.execute(query("withdraw_notes").format(notes=chosen))]
    for table, frame in (
        (schema.note_scores, scores.drop("facts")),
        (schema.mentions, mentions if mentions.is_empty() else mentions.with_columns(**made_by)),
        (schema.passages, results.details.get("passages", pl.DataFrame())),
    ):
        write_frame(connection, identifier(table), frame)
    patients = text_array(sorted({*earlier, *scores["patient_id"]}))
    # A note that moved puts its patient in two batches. The later must see the earlier.
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds roll-up"))))
    columns = scores.schema
    rolled = query("roll_up").format(patients=patients, columns=column_list(columns))
    publish(connection, model, patients, read_frame(connection, rolled, columns))


def withdraw_all(connection: Connection, model: Model) -> None:
    stored = schema.fingerprints.c
    subjects = list(connection.scalars(select(stored.subject_id).where(stored.model == model.name)))
    replace(connection, model, subjects, Results(), pl.DataFrame(), "", 0)


def any_can_stand(connection: Connection, model: Model, version: str, since_run: int) -> bool:
    """Whether any subject's results could be current, so that fingerprints are worth taking."""
    stored = schema.fingerprints.c
    standing = select(stored.subject_id).where(
        stored.model == model.name, stored.model_version == version, stored.run_id >= since_run
    )
    return bool(connection.scalar(select(standing.exists())))


def own_fingerprints(
    connection: Connection, model: Model, subjects: list[str], version: str, since_run: int
) -> pl.DataFrame:
    """Of those subjects whose results are of this version and recent enough to stand."""
    select = sql.SQL(
        "SELECT subject_id, own FROM nightrounds.fingerprints "
        "WHERE model = {} AND subject_id = ANY({}) AND model_version = {} AND run_id >= {}"
    ).format(model.name, text_array(subjects), version, since_run)
    return read_frame(connection, select, pl.Schema({"subject_id": pl.String, "own": pl.Int64}))


def tally_month(connection: Connection, outcomes: list[str], day: date) -> None:
    statement = query("tally_month").format(outcomes=text_array(outcomes), month=day.replace(day=1))
    driver(connection).execute(statement)


def prune_history(connection: Connection, model: Model, days: int) -> None:
    history = schema.score_history.c
    old = history.replaced_at < func.now() - timedelta(days=days)
    connection.execute(
        delete(schema.score_history).where(old, history.outcome.in_(model.outcome_names))
    )


def erase_patient(connection: Connection, patient: str) -> int:
    """Delete every row of ours that names the patient, and count them."""
    # A list of subjects that a killed run left behind. No run is under way.
    connection.execute(delete(schema.work))
    return sum(
        connection.execute(delete(table).where(table.c.patient_id == patient)).rowcount
        for table in schema.metadata.sorted_tables
        if table.schema == "nightrounds" and "patient_id" in table.c
    )
