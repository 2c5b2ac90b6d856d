"""When a scheduled job is tried again, and after how long."""

from logging import WARNING
from threading import Event

from tenacity import RetryCallState, Retrying, wait_exponential

from scoring.errors import TryAgain
from scoring.jobs.scheduling.timetable import Job
from scoring.logs import log

# In seconds. Each wait is twice the one before.
FIRST_WAIT = 2
LONGEST_WAIT = 600
# A job that is killed each time, as for lack of memory, is then left until it is next due.
MOST_TRIES_IF_KILLED = 10


def retrying(job: Job, stopping: Event) -> Retrying:
    """Call the result with a function that tries the job once, and gives its exit status."""

    def is_worth_another_try(state: RetryCallState) -> bool:
        assert state.outcome
        status: int = state.outcome.result()
        if stopping.is_set():
            return False
        was_killed = status < 0
        if was_killed:
            return state.attempt_number < MOST_TRIES_IF_KILLED
        # The database is away, or another job has the lock.
        return status == TryAgain.exit_status

    def announce(state: RetryCallState) -> None:
        log("retrying", WARNING, job=job.kind, model=job.model, seconds=round(state.upcoming_sleep))

    def sleep_until_stopped(seconds: float) -> None:
        stopping.wait(seconds)

    return Retrying(
        retry=is_worth_another_try,
        wait=wait_exponential(multiplier=FIRST_WAIT, max=LONGEST_WAIT),
        before_sleep=announce,
        sleep=sleep_until_stopped,
    )
