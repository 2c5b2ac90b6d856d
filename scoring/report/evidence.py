"""One evaluation of one outcome, arranged as the report shows it."""

from dataclasses import dataclass
from datetime import date

import numpy as np

from scoring.contract.outcomes import threshold_in_use
from scoring.contract.validation import Comparison, Decision, Group, Validation
from scoring.report import plots

# A rate, and its ratio to that of all the patients.
Rate = tuple[float, float | None]


@dataclass(frozen=True)
class Evidence:
    heading: str
    # Who was judged, and how far to trust it.
    explanation: str
    validation: Validation
    # Where each category but the first starts, by its label.
    cut_points: dict[str, float]
    # The share of the patients that the site has time to call in a year, if it has said.
    capacity: float | None = None

    @property
    def plots(self) -> dict[str, str]:
        return plots.of_validation(self.validation, self._in_use)

    @property
    def _in_use(self) -> float:
        return threshold_in_use(list(self.cut_points.values()))

    @property
    def decisions(self) -> list[tuple[str, Decision]]:
        """Each with its rule in words."""
        rows = []
        for label, cut in self.cut_points.items():
            words = f"{label} or above" + (" (in use)" if cut == self._in_use else "")
            rows += [(words, one) for one in self.validation.at_cut_points if _is_at(one, cut)]
        rows += [(f"the highest {one.flagged:.0%}", one) for one in self.validation.at_capacities]
        if self.capacity and (found := at_share(self.validation.decision_curve, self.capacity)):
            rows.append(("as many as we can call in a year", found))
        return rows

    @property
    def error_rates(self) -> list[tuple[Group, list[Rate]]]:
        """The shares that are flagged, that are missed and that are false alarms, by group."""
        overall = _rates(self.validation.groups[0].decision)
        rows = []
        for group in self.validation.groups:
            if group.decision:
                rates = zip(_rates(group.decision), overall or [0], strict=False)
                is_part = group.dimension != "all"
                ratios = [
                    (own, own / of_all if is_part and of_all else None) for own, of_all in rates
                ]
                rows.append((group, ratios))
        return rows


@dataclass(frozen=True)
class Compared:
    first: str
    second: str
    as_of: date
    found: Comparison

    @property
    def plots(self) -> dict[str, str]:
        return plots.of_comparison(self.found, self.first, self.second)


def at_share(curve: list[Decision], share: float) -> Decision | None:
    """The point of the curve that flags this share of the patients."""
    rising = curve[::-1]
    if not rising or share < rising[0].flagged:
        return None
    shares = [point.flagged for point in rising]
    return Decision(
        **{
            name: np.interp(share, shares, [getattr(point, name) for point in rising])
            for name in Decision.model_fields.keys() - {"estimated"}
        },
        estimated=True,
    )


def _is_at(decision: Decision, cut: float) -> bool:
    # A stored threshold has three digits.
    return bool(np.isclose(decision.threshold, cut, rtol=0.005))


def _rates(decision: Decision | None) -> list[float]:
    if decision is None:
        return []
    if decision.sensitivity is None or decision.specificity is None:
        return [decision.flagged]
    return [decision.flagged, 1 - decision.sensitivity, 1 - decision.specificity]
