"""Putting in whole years the ages that any model's version may hold, before it is exported."""

import math
from collections import defaultdict
from dataclasses import replace

from scoring.contract.version import Artifact, Distribution

# A bin's edge lies just above its decile, by much less than this. No age in days lies so little
# above a whole year: the nearest is a quarter of a day above, which is 0.0007 years.
_JUST_ABOVE = 0.0002


def with_whole_age_range_and_bins(artifact: Artifact) -> Artifact:
    """The `ages` in the state, and the bins of age in the card by which drift is measured."""
    state = dict(artifact.state)
    if ages := state["ages"]:
        # Outwards, so that nobody who had a score loses it.
        state["ages"] = {
            "youngest": float(math.floor(ages["youngest"])),
            "oldest": float(math.ceil(ages["oldest"])),
        }
    spreads = dict(artifact.card.spreads)
    if "age" in spreads:
        spreads["age"] = _with_whole_edges(spreads["age"])
    card = artifact.card.model_copy(update={"spreads": spreads})
    return replace(artifact, card=card, state=state)


def _with_whole_edges(bins: Distribution) -> Distribution:
    """Bins whose upper edges round to the same year become one.

    The shares are not fitted to the new edges, since the old ones could be worked out from that.

    >>> old = Distribution(edges=[39.8, 40.3, 51.6], shares=[0.25] * 4 + [0], mean=45)
    >>> _with_whole_edges(old)
    Distribution(edges=[40.0, 52.0], shares=[0.5, 0.25, 0.25, 0.0], mean=45.0)
    """
    if all(edge % 1 < _JUST_ABOVE for edge in bins.edges):
        return bins
    *below_each_edge, above_all, missing = bins.shares
    shares: dict[float, float] = defaultdict(float)
    for edge, share in zip(bins.edges, below_each_edge, strict=True):
        shares[float(round(edge))] += share
    changed = {"edges": list(shares), "shares": [*shares.values(), above_all, missing]}
    return bins.model_copy(update=changed)
