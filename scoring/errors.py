"""Failures in words that are fit to show: they say what to do, and hold no patient data."""

from pathlib import Path
from traceback import extract_tb, format_tb


class NightroundsError(Exception):
    """Something the user can put right."""

    exit_status = 1
    # Where it arose in a worker, whose frames do not travel with it. See `detached`.
    worker_trace = ""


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
    return (
        f"Unexpected {type(error).__name__}{_last_place_of_ours(error)}. Please report this line."
    )


def stack_trace(error: BaseException) -> str:
    """The frames, source lines and types of an error and its causes, earliest first.

    It has no error's text and no variable, so it holds no value. That is why it may show the causes
    that `raise ... from None` hides.
    """
    parts = []
    for link in reversed(_with_causes(error)):
        if isinstance(link, NightroundsError) and link.worker_trace:
            parts.append(f"In a worker:\n{link.worker_trace}")
        frames = "".join(format_tb(link.__traceback__))
        parts.append(f"Traceback (most recent call last):\n{frames}{type(link).__name__}")
    return "\n\n".join(parts)


def detached(error: Exception) -> NightroundsError:
    """The error, fit to leave a worker. A pool or a cluster would carry its causes' text along."""
    safe = error if isinstance(error, NightroundsError) else NightroundsError(describe(error))
    safe.worker_trace = stack_trace(error)
    safe.__cause__ = None
    safe.__context__ = None
    return safe.with_traceback(None)


def _with_causes(error: BaseException) -> list[BaseException]:
    chain = [error]
    while (cause := chain[-1].__cause__ or chain[-1].__context__) and cause not in chain:
        chain.append(cause)
    return chain


def _last_place_of_ours(error: BaseException) -> str:
    package = Path(__file__).parent
    for frame in reversed(extract_tb(error.__traceback__)):
        path = Path(frame.filename)
        if path.is_relative_to(package):
            return f" at {path.relative_to(package.parent)}:{frame.lineno}"
    return ""
