"""What the linear model believes before it has seen an onset.

Onsets are scarce, since each needs years of follow-up. Two things are known without them. The
starter gives a risk for any exam. And any exam may say whether the patient has the disease: what
goes with having it mostly goes with getting it.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from scoring.evaluation.logistic import Array, plain_logistic
from scoring.models.common.surrogate import fit_surrogate
from scoring.models.exams.histories import FINDINGS, Histories
from scoring.models.exams.linear.terms import LEVEL, TERMS, attribute_terms

# How much of a prior's effects is expected to carry over, if it is the only one.
SHARE = 0.9
STARTER_PART = 0.6
# L2 penalties.
_PREVALENCE_PENALTY = 30
_STARTER_PENALTY = 1e-2


@dataclass(frozen=True)
class Prior:
    # [attribute or finding, term]
    effects: Array
    share: float


def priors_of(disease: str, values: Tensor, exams: Histories, starter: Array | None) -> list[Prior]:
    """`values` has the standardized attributes of the exams, which are each `alone`.

    `starter` is from `starter_effects`.
    """
    prevalence = _prevalence_effects(disease, values, exams)
    found = [
        (e, p)
        for e, p in ((starter, STARTER_PART), (prevalence, 1 - STARTER_PART))
        if e is not None
    ]
    inputs = values.shape[1] + len(FINDINGS) + len(exams.entries)
    whole = sum(p for _, p in found)
    return [
        Prior(np.pad(effects, ((0, inputs - len(effects)), (0, 0))), SHARE * p / whole)
        for effects, p in found
    ]


def starter_effects(values: Tensor, logits: Array) -> Array:
    """The starter in the site's own terms: the linear model that comes nearest its logits."""
    now = values.nan_to_num()
    terms = attribute_terms(now, earlier=torch.full_like(now, torch.nan)).flatten(1).numpy()
    return fit_surrogate(terms, logits, _STARTER_PENALTY).effects.reshape(-1, len(TERMS))


def _prevalence_effects(disease: str, values: Tensor, exams: Histories) -> Array | None:
    """From every exam that says whether the patient has the disease, followed up or not."""
    diagnosed = exams.rows[f"{disease}_now"]
    if diagnosed.drop_nulls().n_unique() < 2:
        # As at a site that examines nobody once they are diagnosed.
        return None
    # The disease's own diagnosis would give the answer away, and so would the drugs that treat it.
    is_own = torch.tensor([finding.about == disease for finding in FINDINGS])
    findings = exams.findings()[:, : len(FINDINGS)].masked_fill(is_own, 0)
    inputs = np.hstack([values.nan_to_num(), findings], dtype=np.float64)
    stated = diagnosed.is_not_null().to_numpy()
    model = plain_logistic(_PREVALENCE_PENALTY).fit(
        inputs[stated], diagnosed.drop_nulls().to_numpy()
    )
    effects = np.zeros((inputs.shape[1], len(TERMS)))
    effects[:, LEVEL] = model.coef_[0]
    return effects
