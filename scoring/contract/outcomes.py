"""An outcome: one thing that a model gives a probability of."""

from dataclasses import dataclass
from typing import Literal

from scoring.contract.code_sets import CodeSet

FIVE_LABELS = ("very low", "low", "moderate", "high", "very high")


@dataclass(frozen=True)
class Outcome:
    # As it stands in the views' `outcome` column.
    name: str
    title: str
    # The disease within a sentence, such as "ischemic stroke".
    wording: str
    # The codes that define it, unless the site names others.
    codes: CodeSet
    # Where each category but the first starts, unless the site names others. With "site",
    # training derives them from the site's own data.
    cut_points: tuple[float, ...] | Literal["site"]
    labels: tuple[str, ...] = FIVE_LABELS
    # A forecast is of onset within a horizon, and expires. Anything else is of present disease.
    forecast: bool = True

    def __post_init__(self) -> None:
        if self.cut_points != "site" and len(self.labels) != len(self.cut_points) + 1:
            raise ValueError(f"{self.name} needs one label more than it has cut points")
