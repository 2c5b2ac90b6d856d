"""`nightrounds forget`."""

from scoring.cli.options import PatientId
from scoring.cli.session import session
from scoring.cli.terminal import notify, say


def forget(patient: PatientId) -> None:
    """Erase the scores, history, note excerpts and holds of a patient who has left the source."""
    from scoring.jobs.forget import forget

    with session() as (connection, settings):
        erased, holding = forget(connection, settings, patient)
    say(f"Erased {erased:,} rows." if erased else "Nothing is stored under that id.")
    if holding:
        notify(
            f"Records with that id are still in {', '.join(holding)}. Those are yours to remove."
        )
