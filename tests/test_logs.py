import logging
import subprocess
import sys

import pytest
from distributed import LocalCluster
from leaky import LIBRARIES, leak
from support import ROOT

from scoring.errors import NightroundsError, stack_trace
from scoring.jobs.nightly.workers import Workers


def log_of(*arguments):
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True)
    return done.stderr


@pytest.mark.parametrize("processes", ["1", "2"])
def test_verbose_shows_where_a_worker_logged_and_failed_and_no_value(processes):
    shown = log_of(ROOT / "tests/leaky.py", processes, "verbose", "MARKER")
    assert "MARKER" not in shown
    for name in (*LIBRARIES, "py.warnings"):
        assert f"{name} logged a message at " in shown
    trace = shown.partition("In a worker:")[2]
    assert trace.index("raise KeyError(value)") < trace.index("raise ValueError(value)")


def test_libraries_are_not_heard_by_default():
    shown = log_of(ROOT / "tests/leaky.py", "1", "quiet", "MARKER")
    assert "MARKER" not in shown
    assert not any(word in shown for word in ("psycopg", "py.warnings", "In a worker"))


DASK_CLIENT = """
import logging, socket
from scoring import logs
from scoring.errors import TryAgain
from scoring.jobs.nightly import cluster

logs.start_logging(logs.LogOptions(verbose=True, all_json=True))
cluster.SECONDS_TO_ANSWER = 0.1
with socket.socket() as closed:
    closed.bind(("127.0.0.1", 0))
    try:
        cluster.Cluster(f"127.0.0.1:{closed.getsockname()[1]}")
    except TryAgain:
        logging.getLogger("distributed.client").error("MARKER")
"""


def test_dask_does_not_write_a_log_of_its_own():
    shown = log_of("-c", DASK_CLIENT)
    assert "MARKER" not in shown
    assert '"event": "library", "message": "distributed.client logged' in shown
    assert all(line.startswith("{") for line in shown.splitlines())


def leak_a_marker(number):
    leak("marker".upper())


def test_a_dask_worker_redacts_our_work_and_no_other(caplog):
    with (
        LocalCluster(
            n_workers=1,
            processes=False,
            protocol="tcp",
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
        ) as cluster,
        Workers(None, cluster.scheduler_address) as workers,
    ):
        with pytest.raises(NightroundsError, match="Unexpected ValueError") as raised:
            list(workers.each(leak_a_marker, [1]))
        workers.executor.submit(logging.warning, "Another's task").result()
    assert "psycopg logged a message" in caplog.text
    assert "MARKER" not in caplog.text
    assert "Another's task" in caplog.text
    # A cause would have passed through the scheduler, with its text.
    assert (raised.value.__cause__, raised.value.__context__) == (None, None)
    assert "raise KeyError(value)" in stack_trace(raised.value)
