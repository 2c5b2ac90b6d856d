"""An outcome: one thing that a model gives a probability of.

A model declares its outcomes in its `__init__`. The settings `code_sets.NAME` and
`cut_points.NAME`, the card and the report all follow from that declaration.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from scoring.contract.vocabulary.code_sets import CodeSet

FIVE_LABELS = ("very low", "low", "moderate", "high", "very high")

# Where each category but the first starts. "site" has training derive them from the site's own
# data, and "paper" stands for those that the model's paper gives.
CutPoints = tuple[float, ...] | Literal["site", "paper"]


def threshold_in_use(cut_points: Sequence[float]) -> float:
    """Where the two highest of five categories start, or the highest of fewer.

    >>> threshold_in_use((0.05, 0.1, 0.2, 0.4))
    0.2
    """
    return cut_points[-2] if len(cut_points) >= len(FIVE_LABELS) - 1 else cut_points[-1]


def _read_cut_points(given: object) -> CutPoints:
    """One message for every fault, where a union of types would give one for each of them."""
    fault = ValueError("give a list of rising probabilities between 0 and 1")
    try:
        cuts: CutPoints = TypeAdapter(CutPoints).validate_python(given)
    except ValidationError:
        raise fault from None
    if isinstance(cuts, tuple) and not all(low < high for low, high in pairwise((0, *cuts, 1))):
        raise fault
    return cuts


class CutPointSettings(BaseModel):
    """A site's own cut points, by the outcome's name."""

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, Annotated[CutPoints, BeforeValidator(_read_cut_points)]] = Field(
        init=False
    )


@dataclass(frozen=True)
class Outcome:
    # As it stands in the views' `outcome` column, and in the settings.
    name: str
    # As a heading, such as "Stroke".
    title: str
    # The disease within a sentence, such as "ischemic stroke".
    wording: str
    # The codes that define it, unless the site names others.
    codes: CodeSet
    # Unless the site names others. A model that declares "site" must act on "paper" too.
    cut_points: tuple[float, ...] | Literal["site"]
    # One for each category, from the lowest.
    labels: tuple[str, ...] = FIVE_LABELS
    # A forecast is of onset within a horizon, and expires. Anything else is of present disease.
    forecast: bool = True
    # The name of the published score that a committee would otherwise use, if there is one.
    published: str | None = None

    def __post_init__(self) -> None:
        if not self.accepts(_read_cut_points(self.cut_points)):
            raise ValueError(f"{self.name} needs one label more than it has cut points")

    def accepts(self, cut_points: CutPoints) -> bool:
        if isinstance(cut_points, str):
            return self.cut_points == "site"
        return len(cut_points) == len(self.labels) - 1
