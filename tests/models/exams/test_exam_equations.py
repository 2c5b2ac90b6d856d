"""The paper's equations, on values worked out by hand."""

import math

import polars as pl
import pytest
import torch

from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.network.layers import Encoder, Network
from scoring.models.exams.network.pretraining import corrupt, total_loss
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


def test_the_state_is_the_exam_and_the_mean_of_the_earlier_ones():
    names = ["systolic_bp", "diastolic_bp", "glucose_mg_dl", "hba1c_pct"]
    exams = pl.DataFrame(
        {"patient_id": list("abbb"), "hypertension_now": False, "diabetes_now": True}
    )
    histories = Histories(
        exams.with_columns(pl.lit(None, float).alias(n) for n in names), torch.arange(4)
    )
    states = (
        Network(2, [], Hyperparameters()).eval().states(torch.arange(8.0).view(4, 2), histories)
    )

    current, history = states[:, : -len(FINDINGS)].chunk(2, dim=1)
    expected = torch.stack([current[0], current[1], current[1], (current[1] + current[2]) / 2])
    torch.testing.assert_close(history, expected)
    assert states[0, -len(FINDINGS) :].tolist() == [0, 1, 0, 0, 0, 0]


def test_the_encoder_knows_attributes_by_their_vectors_and_not_their_order():
    encoder, positions, order = (
        Encoder(3, Hyperparameters()).eval(),
        8 * torch.rand(5, 3),
        [2, 0, 1],
    )
    with torch.no_grad():
        before = encoder(positions)
        for parameter in (encoder.slopes, encoder.known, encoder.missing):
            parameter.copy_(parameter[order])
        torch.testing.assert_close(encoder(positions[:, order])[:, 1:], before[:, 1:][:, order])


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


def test_each_pretraining_task_comes_to_be_weighted_by_one_over_its_loss():
    losses, log_variances = (
        torch.tensor([4.0, 0.5]),
        torch.tensor([4.0, 0.5]).log().requires_grad_(),
    )
    total = total_loss(losses, log_variances)
    assert total.item() == pytest.approx(2 + math.log(2))
    assert torch.autograd.grad(total, log_variances)[0].tolist() == pytest.approx([0, 0], abs=1e-6)


def test_masking_is_80_10_10():
    torch.manual_seed(0)
    positions = torch.rand(20_000, 5)
    corrupted, chosen = corrupt(positions)
    assert torch.equal(corrupted[~chosen], positions[~chosen])
    masked, kept = corrupted[chosen].isnan(), corrupted[chosen] == positions[chosen]
    assert (masked.float().mean(), kept.float().mean()) == pytest.approx((0.8, 0.1), abs=0.01)
