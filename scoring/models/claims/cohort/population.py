"""A site's records, and the examples that training and evaluation draw from them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.claims import MODEL, STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.enrolment import Enrolment, enrolled
from scoring.models.claims.cohort.onsets import at_risk, labelled, onset_dates
from scoring.models.claims.cohort.sampling import sampled, thinned
from scoring.models.claims.config import BY_METHOD, Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
from scoring.models.claims.features.extraction import features_of
from scoring.models.claims.features.histories import Histories
from scoring.models.claims.features.icd_conversion import icd9_categories, in_both_systems
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.models.common.census import require_outcomes
from scoring.patient.ages import AgeRange, age_on
from scoring.patient.incidence import washout_years
from scoring.patient.observation import Observation, contacts_of
from scoring.patient.span import Span, days_still_filling

_EXAMPLES_AT_ONCE = 25_000
# Each year of index dates weighs this share of the next. Care and coding change, and the scores
# are for today's. Past so many years the weight is next to nothing.
_YEARLY_DISCOUNT = 0.6
_MOST_YEARS = 10
# Up to this share of the horizon, days whose claims are not all in may be read all the same.
_TOLERABLE_LAG = 0.2


@dataclass(frozen=True)
class Population:
    """The source population: everyone with a record that the model reads.

    Take the `training_years`, then an outcome's `examples` in them, and then their `dataset`.
    """

    records: Records
    histories: Histories
    options: TrainingOptions

    @classmethod
    def of(cls, records: Records, options: TrainingOptions) -> Self:
        histories = Histories.of(records, BY_METHOD[options.method].whole_record)
        population = cls(records, histories, options)
        if not population.index_days["day"].count():
            raise NotReady(
                "There is nothing to learn from: no claim, condition, medication or reading stands."
                if population.hyperparameters.whole_record
                else "The paper's method needs outpatient claims, and there are none."
            )
        return population

    @property
    def hyperparameters(self) -> Hyperparameters:
        return BY_METHOD[self.options.method]

    @cached_property
    def outcomes(self) -> list[Outcome]:
        """Stroke, and then the site's own."""
        added: tuple[Outcome, ...] = MODEL.for_options(self.options).outcomes[1:]
        return [STROKE, *(replace(one, codes=in_both_systems(one.codes)) for one in added)]

    @cached_property
    def maps(self) -> Maps:
        drug_map, code_sets = self.records["drug_map"], self.options.code_sets
        return Maps.of(icd9_categories(), drug_map, code_sets, self.hyperparameters.whole_record)

    @cached_property
    def index_days(self) -> pl.DataFrame:
        """Each `patient_id` and `day` that could be an index date."""
        if self.hyperparameters.inpatient:
            return self.histories.days(list(READINGS))
        return self.histories.claims.filter(setting="outpatient").select("patient_id", day="ended")

    @cached_property
    def _dates(self) -> pl.Series:
        """Those of the claims, where the outcomes are mostly read from claims, or else all."""
        claims, entries = self.histories.claims, self.histories.entries
        billed = claims["patient_id"].filter(claims["ended"].is_not_null()).n_unique()
        listed = entries.drop_nulls("diagnosis_codes")["patient_id"].n_unique()
        return claims["ended"] if billed > listed / 2 else self.index_days["day"]

    @cached_property
    def span(self) -> Span:
        return Span.of(self._dates)

    @cached_property
    def days_filling(self) -> int:
        return days_still_filling(self._dates, self.span)

    @cached_property
    def lag_days(self) -> int:
        """How many of the last days give no outcomes, as their claims are not all in yet."""
        if self.options.claims_lag_days is not None:
            return self.options.claims_lag_days
        tolerable_days = _TOLERABLE_LAG * 365 * self.options.horizon_years
        if not 0 < self.days_filling <= tolerable_days:
            return self.days_filling
        # A cohort that entered one horizon before the end would be lost for a few thin weeks.
        loses_most = self._patients_enrolled(self.days_filling) < self._patients_enrolled(0) / 2
        return 0 if loses_most else self.days_filling

    def _patients_enrolled(self, lag_days: int) -> int:
        enrolment = Enrolment.of(self.span.less(lag_days).last, self.options.horizon_years)
        return enrolled(self.index_days, enrolment)["patient_id"].n_unique()

    @cached_property
    def observation(self) -> Observation:
        return Observation.of(
            self.records["patients"],
            self.records["coverage"],
            contacts_of({**self.records, "claims": self.histories.claims}),
            self.span.less(self.lag_days),
        )

    @cached_property
    def onsets(self) -> dict[str, pl.DataFrame]:
        """By outcome."""
        whole_record = self.hyperparameters.whole_record
        return {
            outcome.name: onset_dates(self.records, outcome, self.options, whole_record)
            for outcome in self.outcomes
        }

    def enrolment(self, years_earlier: int = 0) -> Enrolment:
        """The last year whose index dates have their whole horizon inside the data."""
        end = self.span.less(self.lag_days).last
        return Enrolment.of(end, self.options.horizon_years + years_earlier)

    def years_to_spare(self) -> int:
        """How many years earlier the enrolment could lie, with a year of records before it."""
        years_before = (self.enrolment().first - self.span.first).days // 365
        return max(0, years_before - 1)

    def training_years(self) -> list[Enrolment]:
        """The earliest comes first. The paper takes one year."""
        most = _MOST_YEARS if self.hyperparameters.whole_record else 1
        count = min(self.years_to_spare() + 1, most)
        return [self.enrolment(earlier) for earlier in reversed(range(count))]

    def look_back_days(self, enrolment: Enrolment) -> int:
        """No longer than training could see, or scoring would count claims that it never met."""
        return min(LOOK_BACK_DAYS, (enrolment.last - self.span.first).days + 1)

    def washout_years(self, outcome: Outcome) -> int:
        """For how long after entry a first code is mostly old disease, as far as the data allows.

        A stay for a stroke is never that.
        """
        if outcome.name == STROKE.name:
            return 0
        onsets = self.onsets[outcome.name].select("patient_id", "onset")
        years_of_room = (self.enrolment().first - self.span.first).days // 365
        return max(0, min(washout_years(onsets, self.observation), years_of_room))

    def in_words(self) -> str:
        """What was taken from the data, for the model's card."""
        words = f"The bulk of the records lie from {self.span}, with a lag of {self.lag_days} days."
        if self.options.claims_lag_days is None and self.lag_days < self.days_filling:
            words += (
                f" The last {self.days_filling} days are thin, and are read all the same, since "
                "most patients could not be followed to the horizon without them."
            )
        return f"{words} {self.observation.basis}"

    def at_risk(self, outcome: Outcome, candidates: pl.DataFrame) -> pl.DataFrame:
        return at_risk(candidates, self.records["patients"], self.onsets[outcome.name])

    def after_washout(self, outcome: Outcome) -> pl.DataFrame:
        """The `index_days` that are not too soon after their patient's entry."""
        if not (years := self.washout_years(outcome)):
            return self.index_days
        settled = pl.col("day") >= pl.col("entered_on").dt.offset_by(f"{years}y")
        return self.index_days.join(self.observation.entries(), on="patient_id").filter(settled)

    def known(
        self,
        outcome: Outcome,
        periods: Sequence[Enrolment],
        years: int,
        random: np.random.Generator,
    ) -> pl.DataFrame:
        """The index dates that were at risk and whose outcome is known, with `label` and `age`."""
        days = self.after_washout(outcome)
        known = []
        for years_back, period in enumerate(reversed(periods)):
            eligible = self.at_risk(outcome, enrolled(days, period))
            weighted = eligible.with_columns(pl.col("weight") * _YEARLY_DISCOUNT**years_back)
            known.append(labelled(thinned(weighted, random), self.observation, years))
        return _with_usable_ages(pl.concat(reversed(known)))

    def examples(
        self,
        outcome: Outcome,
        periods: Sequence[Enrolment],
        years: int,
        random: np.random.Generator,
    ) -> pl.DataFrame:
        """As many of the `known` as training needs."""
        return sampled(self.known(outcome, periods, years, random), random, for_training=True)

    def require_enough(
        self, outcome: Outcome, examples: pl.DataFrame, periods: Sequence[Enrolment], years: int
    ) -> None:
        try:
            require_outcomes(examples, f"{outcome.wording} within {years} years of a record")
        except NotReady as error:
            raise NotReady(
                f"{error} Records from {Enrolment.spanning(periods)} were followed. "
                "Import more years, or try another --horizon-years."
            ) from None

    def dataset(self, examples: pl.DataFrame, look_back_days: int) -> Dataset:
        """Work out the features of some examples, of which there is at least one."""
        examples = examples.sort("patient_id", "index_date", maintain_order=True)
        inpatient = self.hyperparameters.inpatient
        matrices = []
        families = []
        for part in examples.iter_slices(_EXAMPLES_AT_ONCE):
            histories = self.histories.before(part)
            coded = histories.coded(self.maps)
            matrices.append(features_of(part, coded, look_back_days, inpatient, histories.exams))
            families.append(coded.by_patient("family").select("patient_id", "family").unique())
        matrix = FeatureMatrix.stacked(matrices)
        return Dataset(examples, matrix, look_back_days, pl.concat(families))


def _with_usable_ages(examples: pl.DataFrame) -> pl.DataFrame:
    """With `age`, and without those whom a run would not score for their age."""
    examples = examples.with_columns(age=age_on("index_date"))
    if ages := AgeRange.of(examples):
        return examples.filter(ages.admits(pl.col("age")))
    # Where most ages are unknown, the model does without them.
    return examples.with_columns(age=pl.lit(None, pl.Float64))
