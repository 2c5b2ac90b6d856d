"""The last step of every model's training: its card, and the artifact that carries it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import polars as pl
from pydantic import BaseModel
from safetensors.torch import save
from torch import nn

from scoring.contract.version import Artifact, Card, Distribution, Metrics, Starter, TrainingOptions
from scoring.evaluation.drift import score_name
from scoring.evaluation.metrics import measure
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.scores import tested_rows
from scoring.models.common.starters import Offer, Recalibrated, preferred_starter, suits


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
    starters: Sequence[Offer] = (),
    built_on_starters: Sequence[str] = (),
    out_of_fold: Mapping[str, pl.DataFrame] | None = None,
) -> Artifact:
    """Measure each trained outcome, and pack what scoring needs.

    `tested` has each trained outcome's test examples, with patient_id, index_date, label, weight
    and probability. `cut_points` has every outcome's, and `untrained` the reason for each outcome
    that was not trained. `distributions` comes from `evaluation.drift.distributions_of`. Each of
    the `starters` serves if its outcome is untrained, or if it beats the site's own training.

    `out_of_fold` is for the report. It is like `tested`, with the examples of every fold, each
    scored by the parts of the model that were not fitted to it. It may have the day of the `onset`,
    and a column "baseline: NAME" with the probabilities of each simpler score.
    """
    card = Card(
        options=options,
        metrics={outcome: _measured(examples) for outcome, examples in tested.items()},
        untrained=dict(untrained or {}),
        built_on_starters=list(built_on_starters),
        remarks=list(remarks),
        spreads=dict(distributions),
        cut_points=dict(cut_points),
        about=dict(about or {}),
    )
    tested = dict(tested)
    for offer in starters:
        if suits(offer.outcome, options):
            card, split = _with_starter(card, split, tested, offer)
    rows = [
        tested_rows(found, name, "index_date", found["probability"].to_numpy(), cut_points[name])
        for name, found in tested.items()
    ]
    return Artifact(
        card=card,
        state=state.model_dump(mode="json"),
        weights=save(network.state_dict()),
        tested=pl.concat(rows) if rows else pl.DataFrame(),
        fitted_to=split.fitted_to,
        held_out=split.held_out,
        out_of_fold={
            name: rows for name, rows in (out_of_fold or {}).items() if name not in card.starters
        },
    )


def _measured(examples: pl.DataFrame) -> Metrics:
    return measure(examples, examples["probability"].to_numpy())


def _with_starter(
    card: Card, split: Split, tested: dict[str, pl.DataFrame], offer: Offer
) -> tuple[Card, Split]:
    """If the starter is to serve, its examples replace the site's own in `tested`."""
    name = offer.outcome.name
    recalibrated = Recalibrated.of(offer.examples)
    if offer.unfit_as_shipped and not recalibrated:
        if name in card.untrained:
            why = f"{card.untrained[name]} {offer.unfit_as_shipped}"
            card = card.model_copy(update={"untrained": card.untrained | {name: why}})
        return card, split
    if name in card.untrained:
        starter: Starter | None = offer.serving(card.untrained[name])
    else:
        starter = preferred_starter(offer, recalibrated, tested[name], card)
    if starter is None:
        return card, split

    card = card.model_copy(deep=True)
    card.starters[name] = starter
    if name in card.built_on_starters:
        card.built_on_starters.remove(name)
    card.untrained.pop(name, None)
    card.metrics.pop(name, None)
    card.spreads.pop(score_name(name), None)
    tested.pop(name, None)
    if recalibrated:
        tested[name] = recalibrated.examples.drop_nulls("probability")
        card.metrics[name] = _measured(tested[name])
        card.recalibration[name] = (recalibrated.line.slope, recalibrated.line.intercept)
        fitted = Split.by_fold(offer.examples)
        split = Split(split.fitted_to | fitted.fitted_to, split.held_out | fitted.held_out)
    return card, split
