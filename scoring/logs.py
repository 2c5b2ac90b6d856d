"""The log, on standard error. It never holds a patient's value or a password.

Our own records are events, each written as one line of JSON. A library's record may quote a row or
a URL, so it is redacted to where it came from, and only `--verbose` shows it at all.
"""

import json
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from typing import Any

from scoring.errors import stack_trace


@dataclass
class LogOptions:
    # Add stack traces, and the libraries' redacted records.
    verbose: bool = False
    # Write those as JSON too, since a program is reading.
    all_json: bool = False


# Of this process. A child process is handed them, and passes them to `start_logging`.
options = LogOptions()


def log(event: str, level: int = logging.INFO, **fields: object) -> None:
    """Write an event. Its fields are shown as they are, so they must hold no patient data."""
    _logger.log(level, event, extra={"fields": fields})


def log_trace(error: BaseException) -> None:
    """Under `--verbose`, show where an error arose. Call it wherever one is put into words."""
    if options.verbose:
        _logger.debug(stack_trace(error), extra={"event": "trace"})


def start_logging(inherited: LogOptions | None = None) -> None:
    """For a process of our own: take charge of every library's records and warnings."""
    if inherited:
        options.verbose = inherited.verbose
        options.all_json = inherited.all_json
    _redact_records(_always)
    logging.captureWarnings(True)
    logging.basicConfig(handlers=[_handler], force=True)


def remove_library_handlers() -> None:
    """Call it after importing a library that writes its own log, as Dask does."""
    if _handler not in logging.root.handlers:
        # This is someone else's process, and the handlers are theirs to arrange.
        return
    for logger in list(logging.root.manager.loggerDict.values()):
        if isinstance(logger, logging.Logger) and logger is not _logger:
            logger.handlers.clear()
            logger.propagate = True


@contextmanager
def redacting() -> Iterator[None]:
    """For our work in another's process, such as a Dask worker, whose own log is left alone."""
    _redact_records(_is_at_our_work)
    token = _at_our_work.set(True)
    try:
        yield
    finally:
        _at_our_work.reset(token)


def redact(record: logging.LogRecord) -> None:
    """Keep only where a record came from. Even its template may have had a value put into it.

    >>> record = logging.LogRecord("psycopg", 30, "copy.py", 7, "bad row: %s", ("Ann",), None)
    >>> redact(record)
    >>> record.getMessage()
    'psycopg logged a message at copy.py:7. Its text is withheld.'
    """
    place = f"{record.filename}:{record.lineno}"
    record.msg = f"{record.name} logged a message at {place}. Its text is withheld."
    if record.exc_info and record.exc_info[1]:
        record.msg += "\n" + stack_trace(record.exc_info[1])
    record.args = ()
    record.exc_info = None
    record.stack_info = None


@cache
def _redact_records(when: Callable[[], bool]) -> None:
    """Filter records as they are made. A filter on our handler would miss a library's own."""
    make_record = logging.getLogRecordFactory()

    def make_redacted_record(*arguments: Any, **keywords: Any) -> logging.LogRecord:
        record = make_record(*arguments, **keywords)
        if record.name != _logger.name and when():
            redact(record)
        return record

    logging.setLogRecordFactory(make_redacted_record)


_at_our_work = ContextVar("at_our_work", default=False)


def _is_at_our_work() -> bool:
    return _at_our_work.get()


def _always() -> bool:
    return True


class _StandardError(logging.Handler):
    def filter(self, record: logging.LogRecord) -> bool:
        return record.name == _logger.name or options.verbose

    def format(self, record: logging.LogRecord) -> str:
        ours = vars(record) if record.name == _logger.name else {}
        if "fields" in ours:
            return _json_line(record, record.getMessage(), ours["fields"])
        if options.all_json:
            event = ours.get("event", "library")
            return _json_line(record, event, {"message": record.getMessage()})
        return record.getMessage()

    def emit(self, record: logging.LogRecord) -> None:
        # In one write, so that the lines of several processes do not mingle.
        sys.stderr.write(self.format(record) + "\n")
        sys.stderr.flush()


def _json_line(record: logging.LogRecord, event: str, fields: dict[str, object]) -> str:
    time = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="seconds")
    line = {"time": time, "level": record.levelname.lower(), "event": event}
    return json.dumps(line | fields, default=str)


_handler = _StandardError()
_logger = logging.getLogger("nightrounds")
_logger.setLevel(logging.DEBUG)
_logger.addHandler(_handler)
_logger.propagate = False
