"""`forget`: erase all that we hold on a patient who has left the sources."""

from sqlalchemy import Connection

from scoring.contract.record import RECORD
from scoring.contract.sources import PATIENTS, SOURCES
from scoring.db import holds
from scoring.db.results import runs, shadow_scores, writing
from scoring.db.sources import sources_in_use
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.errors import NightroundsError
from scoring.models import MODELS
from scoring.settings import Settings


def forget(connection: Connection, settings: Settings, patient: str) -> tuple[int, list[str]]:
    """How many rows were erased, and the sources that still hold records of the patient."""
    personal = [source for source in SOURCES.values() if "patient_id" in source.names]
    with connection.begin():
        on_trial = shadow_scores.versions(connection)
    with runs.job_locks(connection, [*MODELS, RECORD.name, *on_trial]):
        with snapshot(Relations(connection, settings), personal, settings.today()) as sources:
            holding = [source.name for source in personal if sources.holds_patient(source, patient)]
            if not sources_in_use.stored(connection) and not sources.count(PATIENTS):
                raise NightroundsError(
                    "The source of patients is empty, so it cannot show that this one has left. "
                    "Name the right settings with --config. Nothing was erased."
                )
        if "patients" in holding:
            raise NightroundsError(
                f"This patient is still in {', '.join(holding)}, so the next run would score "
                "them again. Remove them from the source first. Nothing was erased."
            )
        with connection.begin():
            erased = writing.erase_patient(connection, patient) + holds.erase(connection, patient)
    return erased, holding
