"""The last step of every model's training: its card, and the artifact that carries it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl
from pydantic import BaseModel
from safetensors.torch import save
from torch import nn

from scoring.contract.version import Artifact, Card, Distribution, TrainingOptions
from scoring.evaluation.metrics import measure
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.scores import tested_rows


@dataclass(frozen=True)
class Split:
    """The ids of the patients whom anything was fitted to, and of those in the test fold."""

    fitted_to: frozenset[str]
    held_out: frozenset[str]

    @classmethod
    def of(cls, training: pl.DataFrame, test: pl.DataFrame) -> Self:
        return cls(frozenset(training["patient_id"]), frozenset(test["patient_id"]))

    @classmethod
    def by_fold(cls, examples: pl.DataFrame) -> Self:
        return cls.of(examples.remove(fold=TEST_FOLD), examples.filter(fold=TEST_FOLD))


def assemble_artifact(
    options: TrainingOptions,
    *,
    state: BaseModel,
    network: nn.Module,
    tested: Mapping[str, pl.DataFrame],
    cut_points: Mapping[str, tuple[float, ...]],
    distributions: Mapping[str, Distribution],
    split: Split,
    remarks: Sequence[str],
    untrained: Mapping[str, str] | None = None,
    about: Mapping[str, str] | None = None,
) -> Artifact:
    """Measure each trained outcome, and pack what scoring needs.

    `tested` has each trained outcome's test examples, with patient_id, index_date, label, weight
    and probability. `cut_points` has every outcome's, and `untrained` the reason for each outcome
    that was not trained. `distributions` comes from `evaluation.drift.distributions_of`.
    """
    metrics = {}
    rows = []
    for outcome, examples in tested.items():
        probabilities = examples["probability"].to_numpy()
        metrics[outcome] = measure(examples, probabilities)
        rows.append(
            tested_rows(examples, outcome, "index_date", probabilities, cut_points[outcome])
        )
    card = Card(
        options=options,
        metrics=metrics,
        untrained=dict(untrained or {}),
        remarks=list(remarks),
        spreads=dict(distributions),
        cut_points=dict(cut_points),
        about=dict(about or {}),
    )
    return Artifact(
        card=card,
        state=state.model_dump(mode="json"),
        weights=save(network.state_dict()),
        tested=pl.concat(rows) if rows else pl.DataFrame(),
        fitted_to=split.fitted_to,
        held_out=split.held_out,
    )
