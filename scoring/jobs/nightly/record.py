"""One batch of the patient record: read, apply the rules, and store."""

import polars as pl

from scoring.contract.record import RECORD
from scoring.contract.sources import DRUG_MAP
from scoring.db.connection import connect
from scoring.db.results import fingerprints, runs, work, writing
from scoring.jobs.nightly.batch import Task, read_batch


def keep_batch(task: Task, number: int) -> None:
    """Any thread, process or cluster worker can do it."""
    # A night with no change never gets here.
    from scoring.patient.record import record_of

    with connect(task.settings) as connection:
        read = read_batch(connection, task, RECORD, number)
        if read is None:
            return
        subjects, batch = read
        rows = record_of({**batch.records, DRUG_MAP.name: task.drug_map}, task.options)
        made_by = {"model_version": pl.lit(task.version), "run_id": pl.lit(task.run_id)}
        present = batch.fingerprints.with_columns(patient_id="subject_id", **made_by)
        with connection.begin():
            if not work.tick_off(connection, task.run_id, number):
                return
            fingerprints.replace(connection, RECORD, subjects, present)
            writing.replace_details(connection, RECORD, subjects, rows, made_by)
            runs.add_counts(
                connection,
                task.run_id,
                remarks={},
                last_day=None,
                scored=present.height,
                withdrawn=len(subjects) - present.height,
            )
