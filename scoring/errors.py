"""Failures in words that are fit to show: they say what to do, and hold no patient data."""

from pathlib import Path
from traceback import extract_tb


class NightroundsError(Exception):
    """Something the user can put right."""

    exit_status = 1


class NeedsConfirming(NightroundsError):
    """The job stopped, as going on could do harm."""

    exit_status = 3


class TryAgain(NightroundsError):
    """The database is away, or another job is at work. The status is sysexits.h's EX_TEMPFAIL."""

    exit_status = 75


class NotReady(NightroundsError):
    """A model lacks what the job needs: enough records to learn from, or an active version."""


def exit_status_of(error: BaseException) -> int:
    return error.exit_status if isinstance(error, NightroundsError) else 1


def describe(error: BaseException) -> str:
    """Any other error is named by its type and place, since its text may quote a record."""
    if isinstance(error, NightroundsError):
        return str(error)
    package = Path(__file__).parent
    places = [
        f" at {Path(frame.filename).relative_to(package.parent)}:{frame.lineno}"
        for frame in extract_tb(error.__traceback__)
        if Path(frame.filename).is_relative_to(package)
    ]
    return f"Unexpected {type(error).__name__}{''.join(places[-1:])}. Please report this line."
