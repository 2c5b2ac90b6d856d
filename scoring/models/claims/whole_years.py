"""Putting a version's ages in whole years, for export. The first release kept them to the day."""

import math
from copy import deepcopy
from dataclasses import replace

import numpy as np
import torch
from safetensors.torch import save

from scoring.contract.version import Artifact
from scoring.models.claims.features.definitions import AGE
from scoring.models.claims.network.layers import Member, load_networks
from scoring.models.claims.state import State
from scoring.models.common.whole_years import with_whole_age_range_and_bins


def with_ages_in_whole_years(artifact: Artifact) -> Artifact:
    """Scores stay the same for every age that each of the networks saw in training."""
    state = State.model_validate(artifact.state)
    stored = deepcopy(artifact.state)
    card = artifact.card
    networks = load_networks(state.network_sizes(), artifact.weights)
    for (name, learned), network in zip(state.learned.items(), networks, strict=True):
        whole = with_whole_age_range_and_bins(Artifact(card, stored["learned"][name], b""))
        card, stored["learned"][name] = whole.card, whole.state
        if AGE in learned.features:
            column = learned.features.index(AGE)
            highest = whole.state["explainer"]["highest"]
            highest[column] = float(math.ceil(highest[column]))
            for member in network.members:
                for place in np.flatnonzero(member.columns == column):
                    _widen_to_whole_numbers(member, int(place))
    weights = save(torch.nn.ModuleList(networks).state_dict())
    return replace(artifact, card=card, state=stored, weights=weights)


@torch.no_grad()
def _widen_to_whole_numbers(member: Member, place: int) -> None:
    """Widen one input's range, and change the first layer to make up for it.

    The layer reads x = (age - low) / span. With a new low and span it reads another x', and

        x = x' * new_span / span + (new_low - low) / span

    So its weights are multiplied by the first fraction, and its biases take up the second.
    """
    low = float(member.low[place])
    span = float(member.span[place])
    new_low = math.floor(low)
    member.low[place] = new_low
    # An input that never varied has no effect.
    if math.isinf(span):
        return
    new_span = math.ceil(low + span) - new_low
    member.span[place] = new_span
    weights = member.get_parameter("layers.0.weight")[:, place]
    biases = member.get_parameter("layers.0.bias")
    biases.add_(weights * (new_low - low) / span)
    weights.mul_(new_span / span)
