import json
from threading import Event

import pytest

from scoring.jobs.scheduling.retries import retrying
from scoring.jobs.scheduling.timetable import Job

DOUBLING = [2, 4, 8, 16, 32, 64, 128, 256, 512]


class Impatient(Event):
    def __init__(self):
        super().__init__()
        self.waits = []

    def wait(self, timeout=None):
        self.waits.append(timeout)


@pytest.mark.parametrize(
    ("statuses", "waits"),
    [
        ([0], []),
        ([1], []),
        ([3], []),
        ([75, -9, 1], [2, 4]),
        ([75] * 12 + [0], [*DOUBLING, 600, 600, 600]),
        ([-9] * 10, DOUBLING),
    ],
)
def test_a_job_is_tried_again_while_its_fault_may_pass(statuses, waits, capsys):
    stopping = Impatient()
    last = retrying(Job("run", "exams", ""), stopping)(iter(statuses).__next__)
    assert last == statuses[-1]
    assert stopping.waits == waits
    lines = map(json.loads, capsys.readouterr().err.splitlines())
    assert [(line["event"], line["seconds"]) for line in lines] == [("retrying", n) for n in waits]


def test_a_scheduler_that_is_stopping_does_not_try_again():
    stopping = Impatient()
    stopping.set()
    assert retrying(Job("run", "exams", ""), stopping)(iter([75]).__next__) == 75
    assert stopping.waits == []
