"""How many claims have each concept, and how many different diagnoses and drugs there are."""

import numpy as np
import polars as pl
from scipy.sparse import csr_array

from scoring.models.claims.features.definitions import (
    ALL_SETTINGS,
    CONCEPT_WINDOWS,
    ClaimsWith,
    ConceptKind,
    Statistic,
    Utilization,
)
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix

_VARIETIES: dict[Statistic, tuple[ConceptKind, ...]] = {
    "diagnoses": ("diagnosis", "condition"),
    "drugs": ("drug",),
}


def concept_counts(history: pl.DataFrame, coded: CodedLines, examples: int) -> FeatureMatrix:
    # A concept counts once for each claim, however many of the claim's lines have it.
    found = (
        history.join(coded.by_line("concept_number"), on="line")
        .group_by("row", "claim", "concept_number")
        .agg(pl.col("days").min())
    )
    parts = []
    for days in CONCEPT_WINDOWS:
        counts = _counts(found.filter(pl.col("days") < days), (examples, len(coded.concepts)))
        parts.append(FeatureMatrix([ClaimsWith(one, days) for one in coded.concepts], counts))
        for statistic, kinds in _VARIETIES.items():
            is_of_kind = np.array([one.kind in kinds for one in coded.concepts], np.float32)
            variety = (counts > 0) @ is_of_kind
            feature = Utilization(ALL_SETTINGS, statistic, days)
            parts.append(FeatureMatrix([feature], csr_array(variety[:, None])))
    return FeatureMatrix.side_by_side(parts)


def _counts(found: pl.DataFrame, shape: tuple[int, int]) -> csr_array:
    """A sparse matrix adds up the entries that fall in the same place."""
    places = (found["row"].to_numpy(), found["concept_number"].to_numpy())
    return csr_array((np.ones(found.height, np.float32), places), shape)
