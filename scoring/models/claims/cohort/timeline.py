"""Where a site's records lie in time, and which years of them can give index dates."""

from dataclasses import dataclass, replace
from typing import Self

import polars as pl

from scoring.contract.version import TrainingOptions
from scoring.models.claims.cohort.enrolment import Enrolment, enrolled
from scoring.models.claims.config import BY_METHOD
from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
from scoring.models.claims.features.histories import Histories
from scoring.patient.span import Span, days_still_filling

# Older index dates would weigh next to nothing.
_MOST_YEARS = 10
# Up to this share of the horizon, days whose claims are not all in may be read all the same.
_TOLERABLE_LAG = 0.2


@dataclass(frozen=True)
class Timeline:
    options: TrainingOptions
    span: Span
    # How many of the last days have far fewer records than usual.
    days_filling: int
    # How many of the last days give no outcomes, as their claims are not all in yet.
    lag_days: int

    @classmethod
    def of(cls, histories: Histories, index_days: pl.DataFrame, options: TrainingOptions) -> Self:
        dates = _telling_dates(histories, index_days)
        span = Span.of(dates)
        filling = days_still_filling(dates, span)
        if options.claims_lag_days is not None:
            return cls(options, span, filling, options.claims_lag_days)
        lagging = cls(options, span, filling, lag_days=filling)
        if not 0 < filling <= _TOLERABLE_LAG * 365 * options.horizon_years:
            return lagging
        # A cohort that entered one horizon before the end would be lost for a few thin weeks.
        whole = replace(lagging, lag_days=0)
        kept, everyone = (
            enrolled(index_days, one.enrolment())["patient_id"].n_unique()
            for one in (lagging, whole)
        )
        return whole if kept < everyone / 2 else lagging

    @property
    def complete(self) -> Span:
        """The days from which outcomes are read."""
        return self.span.less(self.lag_days)

    def enrolment(self, years_earlier: int = 0) -> Enrolment:
        """The last year whose index dates have their whole horizon inside the data."""
        return Enrolment.of(self.complete.last, self.options.horizon_years + years_earlier)

    def years_before(self) -> int:
        """The whole years of records before the enrolment."""
        return max(0, (self.enrolment().first - self.span.first).days // 365)

    def years_to_spare(self) -> int:
        """How many years earlier the enrolment could lie, with a year of records before it."""
        return max(0, self.years_before() - 1)

    def training_years(self) -> list[Enrolment]:
        """The earliest comes first. The paper takes one year."""
        most = _MOST_YEARS if BY_METHOD[self.options.method].whole_record else 1
        count = min(self.years_to_spare() + 1, most)
        return [self.enrolment(earlier) for earlier in reversed(range(count))]

    def look_back_days(self, enrolment: Enrolment | None = None) -> int:
        """No longer than training could see, or scoring would count claims that it never met."""
        last = (enrolment or self.enrolment()).last
        return min(LOOK_BACK_DAYS, (last - self.span.first).days + 1)

    def in_words(self) -> str:
        """What was taken from the data, for the model's card."""
        words = f"The bulk of the records lie from {self.span}, with a lag of {self.lag_days} days."
        if self.options.claims_lag_days is None and self.lag_days < self.days_filling:
            words += (
                f" The last {self.days_filling} days are thin, and are read all the same, since "
                "most patients could not be followed to the horizon without them."
            )
        return words


def _telling_dates(histories: Histories, index_days: pl.DataFrame) -> pl.Series:
    """Those of the claims, where the outcomes are mostly read from claims, or else all."""
    claims, entries = histories.claims, histories.entries
    billed = claims["patient_id"].filter(claims["ended"].is_not_null()).n_unique()
    listed = entries.drop_nulls("diagnosis_codes")["patient_id"].n_unique()
    return claims["ended"] if billed > listed / 2 else index_days["day"]
