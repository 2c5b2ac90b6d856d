"""`nightrounds schedule`."""

from scoring import logs
from scoring.cli.session import share_the_cores


def schedule() -> None:
    """Run every night, and catch up at once if a night was missed. SIGTERM stops it."""
    share_the_cores()
    from scoring.jobs.configuration import load_settings
    from scoring.jobs.scheduling.scheduler import Scheduler

    logs.options.all_json = True
    Scheduler(load_settings()).serve()
