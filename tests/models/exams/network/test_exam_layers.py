"""The encoder, and the state that the Q-networks read."""

import polars as pl
import torch

from scoring.models.exams.config import Hyperparameters
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.network.layers import Encoder, Network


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
