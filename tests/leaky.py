"""Work that hands a value to everything that might print it. As a script, it runs on workers."""

import logging
import sys
import warnings

from scoring import logs
from scoring.errors import NightroundsError
from scoring.jobs.nightly.workers import Workers

LIBRARIES = ("psycopg", "sqlalchemy.pool", "apscheduler.executors", "own_handler")


def leak(value):
    logging.getLogger("own_handler").addHandler(logging.StreamHandler())
    try:
        raise KeyError(value)
    except KeyError as error:
        for name in LIBRARIES:
            logging.getLogger(name).warning("As an argument: %s", value)
            logging.getLogger(name).exception(f"In the template: {value}")
        raise ValueError(value) from error


def warn_and_leak(value):
    warnings.warn(value, stacklevel=1)
    leak(value)


if __name__ == "__main__":
    processes, detail, secret = sys.argv[1:]
    logs.start_logging(logs.LogOptions(verbose=detail == "verbose"))
    with Workers(int(processes), None) as workers:
        try:
            list(workers.each(warn_and_leak, [secret]))
        except NightroundsError as failure:
            logs.log_trace(failure)
