"""Ending cleanly on SIGTERM."""

import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager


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
