"""How a version did on some patients, in groups and in curves. No figure rests on a few."""

from pydantic import BaseModel

from scoring.contract.evidence import Estimate


class Group(BaseModel, frozen=True):
    dimension: str
    name: str
    # None where there are too few, or where the count would give another group's away.
    patients: int | None = None
    with_outcome: int | None = None
    # None where there are too few.
    predicted: float | None = None
    observed: Estimate | None = None
    observed_over_expected: Estimate | None = None
    auroc: Estimate | None = None
    slope: Estimate | None = None


class Validation(BaseModel, frozen=True):
    groups: list[Group]
    # Each is a list of points, and is empty where there are too few outcomes.
    roc: list[tuple[float, float]]
    precision_recall: list[tuple[float, float]]
    calibration: list[tuple[float, float]]
