"""How our processes start and end."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from scoring.logs import LogOptions, start_logging


def become_a_child(log_options: LogOptions) -> None:
    """The first thing that a worker or a scheduled job does."""
    # The parent decides when to stop, and lets the batch under way finish.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    start_logging(log_options)
    Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    """Or a killed parent would leave this process behind."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


@contextmanager
def exit_on_sigterm() -> Iterator[None]:
    """A signal that comes while the process is already ending does not cut its clean-up short."""

    def stop(*_: object) -> None:
        if not isinstance(sys.exception(), SystemExit):
            sys.exit(128 + signal.SIGTERM)

    signal.signal(signal.SIGTERM, stop)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
