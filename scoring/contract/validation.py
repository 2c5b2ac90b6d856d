"""How a version did on some patients, in groups and in curves. No figure rests on a few."""

from pydantic import BaseModel

from scoring.contract.evidence import Estimate

Points = list[tuple[float, float]]


class Decision(BaseModel, frozen=True):
    """What follows from flagging everyone whose probability is at least `threshold`."""

    threshold: float
    # The share of the patients.
    flagged: float
    # These are None where too few of the patients had the outcome, or too few did not.
    sensitivity: float | None = None
    specificity: float | None = None
    ppv: float | None = None
    npv: float | None = None
    net_benefit: float | None = None
    # Whether they come from the smooth calibration curve, as a count was small.
    estimated: bool = False

    @property
    def needed_to_evaluate(self) -> float | None:
        """How many patients are flagged for each one who has the outcome."""
        return 1 / self.ppv if self.ppv else None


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
    # At the threshold in use.
    decision: Decision | None = None


class Baseline(BaseModel, frozen=True):
    """A simpler score beside the version, on the patients whom it applies to."""

    name: str
    # Their share of all who were judged.
    applies_to: float
    auroc: Estimate
    # The version's AUROC less this one's.
    auroc_gain: Estimate
    observed_over_expected: Estimate
    # By threshold, on all the patients. One whom it does not apply to is not flagged.
    net_benefit: Points


class Validation(BaseModel, frozen=True):
    groups: list[Group]
    # Everything from here on is empty where there are too few outcomes.
    roc: Points
    precision_recall: Points
    # Predicted and observed, in bins.
    calibration: Points
    # The same as a smooth curve, with its interval.
    smooth_calibration: list[tuple[float, Estimate]] = []
    # Such as the Brier score, by name.
    figures: dict[str, Estimate] = {}
    # At each cut point, for the highest so many of a hundred, and then as a smooth curve.
    at_cut_points: list[Decision] = []
    at_capacities: list[Decision] = []
    decision_curve: list[Decision] = []
    baselines: list[Baseline] = []
    # The quartiles of the months from a flagged patient's score to their onset.
    lead_months: tuple[float, float, float] | None = None


class Difference(BaseModel, frozen=True):
    """Two versions on the same patients. Each difference is the second's less the first's."""

    dimension: str
    name: str
    # Rounded. All the figures are None where there are too few.
    patients: int | None = None
    aurocs: tuple[float, float] | None = None
    auroc: Estimate | None = None
    ratios: tuple[float, float] | None = None
    # Of observed over expected, as its distance from 1 on a log scale. Less is better.
    miscalibration: Estimate | None = None
    slopes: tuple[float, float] | None = None
    slope: Estimate | None = None
    brier: Estimate | None = None


class Comparison(BaseModel, frozen=True):
    """Of one outcome."""

    # In a sentence.
    verdict: str
    groups: list[Difference]
    # Each version's net benefit, by threshold.
    net_benefit: tuple[Points, Points] = ([], [])
    # How many of today's patients have each pair of categories. None stands for no score.
    categories: list[tuple[int | None, int | None, int]]

    @property
    def today(self) -> int:
        return sum(patients for _, _, patients in self.categories)

    @property
    def moved(self) -> int:
        return sum(patients for first, second, patients in self.categories if first != second)
