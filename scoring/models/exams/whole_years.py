"""Putting a version's ages in whole years, for export. The first release kept them to the day."""

from copy import deepcopy
from dataclasses import replace

from scoring.contract.version import Artifact
from scoring.models.common.whole_years import with_whole_age_range_and_bins


def with_ages_in_whole_years(artifact: Artifact) -> Artifact:
    """Each edge of the bins of age moves to the nearest year.

    So a patient is scored as if they were at most half a year older or younger.
    """
    state = deepcopy(artifact.state)
    edges = state["bins"]["edges"]
    if "age" in edges:
        # Edges that meet are both kept, since an age's position depends on how many there are.
        edges["age"] = [float(round(edge)) for edge in edges["age"]]
    return with_whole_age_range_and_bins(replace(artifact, state=state))
