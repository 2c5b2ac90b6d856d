"""What `evaluate` finds: tables of figures, with no patient in them."""

from dataclasses import dataclass
from typing import NamedTuple


class Estimate(NamedTuple):
    """A figure with its 95% interval."""

    value: float
    low: float
    high: float


Row = dict[str, str | int | float | Estimate | None]


@dataclass(frozen=True)
class Table:
    title: str
    rows: list[Row]
    # How to read it.
    note: str = ""
