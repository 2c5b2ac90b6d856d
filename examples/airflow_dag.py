"""A night of Nightrounds as an Airflow 3 task. Set NIGHTROUNDS_CONFIG for the workers."""

from datetime import datetime, timedelta

from airflow.sdk import dag, task
from airflow.sdk.exceptions import AirflowFailException


@task(retries=6, retry_delay=timedelta(minutes=10))
def score() -> dict[str, int]:
    """Gives how many subjects each model scored."""
    # Airflow reads this file often, and only the task needs the package.
    import scoring

    try:
        night = scoring.connect().run()
    except scoring.TryAgain:
        # The database is away, or another job is at work. Airflow tries again.
        raise
    except scoring.NightroundsError as error:
        # Someone must look at this, so there is no use in a retry.
        raise AirflowFailException(str(error)) from None
    return {run.model: run.scored for run in night.done}


@dag(schedule="0 2 * * *", start_date=datetime(2027, 1, 1), catchup=False, max_active_runs=1)
def nightrounds() -> None:
    score()


nightrounds()
