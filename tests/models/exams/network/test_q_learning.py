"""The paper's equations, on values worked out by hand."""

import math

import pytest
import torch

from scoring.models.exams.network.q_learning import buffers_of, priorities, rewards, td_errors


def test_rewards_worked_by_hand():
    def closeness(error):
        return 1 / (1 + math.exp(-1 / (error * math.sqrt(2))))

    found = rewards(torch.tensor([0.8, 0.8, 0.0]), torch.tensor([True, False, False]))
    expected = [
        closeness(0.2) - 1,
        closeness(0.2) + 1,
        closeness(0.8) + 1,
        closeness(0.8) - 1,
        2,
        0,
    ]
    assert found.flatten().tolist() == pytest.approx(expected, abs=1e-5)


def test_td_errors_worked_by_hand():
    values, earned = (
        torch.tensor([[0.5, 1.0], [2.0, 0.0]]),
        torch.tensor([[-0.25, 1.75], [2.0, 0.0]]),
    )
    errors = td_errors(values, earned, torch.tensor([[1.0, 3.0], [0.0, 0.0]]), discount=0.5)
    assert errors.tolist() == [[0.75, 2.25], [0, 0]]


def test_priorities_are_a_softmax_of_the_size_of_the_error():
    errors = torch.tensor([0, math.log(2), -math.log(5)])
    assert priorities(errors, 1).tolist() == pytest.approx([1 / 8, 2 / 8, 5 / 8])
    assert priorities(2 * errors, 2).tolist() == pytest.approx([1 / 8, 2 / 8, 5 / 8])


def test_changed_and_unchanged_labels_have_a_buffer_each():
    rows, labels = torch.tensor([0, 1, 3]), torch.tensor([False, True, True, False])
    assert [buffer.tolist() for buffer in buffers_of(rows, labels, dual=True)] == [[0, 3], [1]]
    assert [buffer.tolist() for buffer in buffers_of(rows, labels, dual=False)] == [[0, 1, 3]]
