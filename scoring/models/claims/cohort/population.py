"""A site's claims, and the examples that training and evaluation draw from them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.enrolment import Enrolment, enrolled
from scoring.models.claims.cohort.strokes import at_risk, stroke_dates, stroke_examples
from scoring.models.claims.config import BY_METHOD, Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
from scoring.models.claims.features.extraction import features_of
from scoring.models.claims.features.icd_conversion import icd9_categories
from scoring.models.claims.features.lines import ENDED, CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.common.census import require_outcomes
from scoring.models.common.folds import deal_folds
from scoring.models.common.seeding import at_most
from scoring.patient.ages import AgeRange, age_on
from scoring.patient.diagnoses import STANDS
from scoring.patient.observation import Observation, contacts_in
from scoring.patient.span import Span, days_still_filling
from scoring.patient.voids import cancel_voids

# These bound memory. A class with more examples is sampled, and weighted back to its true rate.
MAX_WITH_STROKE = 60_000
MAX_WITHOUT_STROKE = 200_000
_EXAMPLES_AT_ONCE = 25_000
# Up to this share of the horizon, days whose claims are not all in may be read all the same.
_TOLERABLE_LAG = 0.2


@dataclass(frozen=True)
class Population:
    """The source population: everyone with a claim.

    Take the `enrolment`, then its `examples`, and then their `dataset`.
    """

    records: Records
    # A reversed line has no `ended`. Taking those out would copy all the rest.
    lines: pl.DataFrame
    options: TrainingOptions

    @classmethod
    def of(cls, records: Records, options: TrainingOptions) -> Self:
        lines = cancel_voids(records["claims"]).with_columns(ended=pl.when(STANDS).then(ENDED))
        if not lines["ended"].count():
            raise NotReady("Every claim is reversed, so there is nothing to learn from.")
        return cls(records, lines, options)

    @property
    def hyperparameters(self) -> Hyperparameters:
        return BY_METHOD[self.options.method]

    @cached_property
    def maps(self) -> Maps:
        past_stroke = self.options.code_sets.past_stroke
        return Maps.of(icd9_categories(), self.records["drug_map"], past_stroke)

    @cached_property
    def span(self) -> Span:
        return Span.of(self.lines["ended"])

    @cached_property
    def days_filling(self) -> int:
        return days_still_filling(self.lines["ended"], self.span)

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
        return enrolled(self.lines, enrolment)["patient_id"].n_unique()

    @cached_property
    def observation(self) -> Observation:
        return Observation.of(
            self.records["patients"],
            self.records["coverage"],
            contacts_in(self.lines, self.records["visits"]),
            self.span.less(self.lag_days),
        )

    @cached_property
    def strokes(self) -> pl.DataFrame:
        return stroke_dates(self.lines, self.options.code_sets)

    def enrolment(self, years_earlier: int = 0) -> Enrolment:
        """The last year whose index dates have their whole horizon inside the data."""
        end = self.span.less(self.lag_days).last
        return Enrolment.of(end, self.options.horizon_years + years_earlier)

    def years_to_spare(self) -> int:
        """How many years earlier the enrolment could lie, with a year of claims still before it."""
        years_before = (self.enrolment().first - self.span.first).days // 365
        return max(0, years_before - 1)

    def look_back_days(self, enrolment: Enrolment) -> int:
        """No longer than training could see, or scoring would count claims that it never met."""
        return min(LOOK_BACK_DAYS, (enrolment.last - self.span.first).days + 1)

    def in_words(self) -> str:
        """What was taken from the data, for the model's card."""
        words = f"The bulk of the claims lie from {self.span}, with a lag of {self.lag_days} days."
        if self.options.claims_lag_days is None and self.lag_days < self.days_filling:
            words += (
                f" The last {self.days_filling} days are thin, and are read all the same, since "
                "most patients could not be followed to the horizon without them."
            )
        return f"{words} {self.observation.basis}"

    def followed(self, candidates: pl.DataFrame, years: int) -> pl.DataFrame:
        """Those of some index dates that were at risk and whose outcome is known, with `label`."""
        eligible = at_risk(candidates, self.records["patients"], self.strokes)
        return stroke_examples(eligible, self.observation, years)

    def examples(
        self, enrolment: Enrolment, years: int, random: np.random.Generator
    ) -> pl.DataFrame:
        examples = _with_usable_ages(self.followed(enrolled(self.lines, enrolment), years))
        try:
            require_outcomes(examples, f"a stroke within {years} years of a claim")
        except NotReady as error:
            raise NotReady(
                f"{error} Claims that ended from {enrolment} were followed. "
                "Import more years, or try another --horizon-years."
            ) from None
        with_stroke = _sampled(examples.filter(label=True), MAX_WITH_STROKE, random)
        without = _sampled(examples.filter(label=False), MAX_WITHOUT_STROKE, random)
        return pl.concat([with_stroke, without])

    def dataset(
        self, examples: pl.DataFrame, look_back_days: int, random: np.random.Generator
    ) -> Dataset:
        """Deal the examples into folds, and work out their features."""
        in_order = examples.sort("patient_id", "index_date", maintain_order=True)
        examples = deal_folds(in_order, ["label"], random)
        has_ended = pl.col("ended") <= examples["index_date"].max()
        matrices = []
        families = []
        for part in examples.iter_slices(_EXAMPLES_AT_ONCE):
            is_theirs = pl.col("patient_id").is_in(part["patient_id"].implode())
            coded = CodedLines(self.lines.filter(has_ended, is_theirs), self.maps)
            matrix = features_of(part, coded, look_back_days, self.hyperparameters.inpatient)
            matrices.append(matrix)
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


def _sampled(examples: pl.DataFrame, limit: int, random: np.random.Generator) -> pl.DataFrame:
    """At most so many, weighted to stand for them all."""
    sample = at_most(examples, limit, random)
    return sample.with_columns(pl.col("weight") * examples.height / sample.height)
