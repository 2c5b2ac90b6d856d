import subprocess
import sys

STOPPED_THRICE = """
import atexit, signal
from scoring.jobs.processes import exit_on_sigterm

atexit.register(signal.raise_signal, signal.SIGTERM)
with exit_on_sigterm():
    try:
        signal.raise_signal(signal.SIGTERM)
    finally:
        signal.raise_signal(signal.SIGTERM)
        print("cleaned up")
"""


def test_a_signal_to_a_process_that_is_ending_changes_nothing():
    done = subprocess.run(
        [sys.executable, "-c", STOPPED_THRICE], capture_output=True, text=True, check=False
    )
    assert (done.returncode, done.stdout, done.stderr) == (143, "cleaned up\n", "")
