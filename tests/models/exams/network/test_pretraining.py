"""The paper's pre-training, on values worked out by hand."""

import math

import pytest
import torch

from scoring.models.exams.network.pretraining import corrupt, total_loss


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
    corrupted, chosen = corrupt(positions, chosen_share=0.2)
    assert torch.equal(corrupted[~chosen], positions[~chosen])
    masked, kept = corrupted[chosen].isnan(), corrupted[chosen] == positions[chosen]
    assert (masked.float().mean(), kept.float().mean()) == pytest.approx((0.8, 0.1), abs=0.01)
