"""A site's claims as examples with features, for training and for evaluation."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.claims.cohort.strokes import (
    Enrolment,
    at_risk,
    enrolled,
    stroke_dates,
    stroke_examples,
)
from scoring.models.claims.config import DESIGNS, Design
from scoring.models.claims.features.concepts import Coded, Maps
from scoring.models.claims.features.icd_conversion import icd9_categories
from scoring.models.claims.features.matrix import (
    ENDED,
    LOOK_BACK_DAYS,
    Features,
    claim_lines,
    features_of,
)
from scoring.models.common.census import require_outcomes
from scoring.models.common.folds import deal_folds
from scoring.models.common.seeding import at_most
from scoring.patient.ages import AgeRange, age_on
from scoring.patient.diagnoses import STANDS
from scoring.patient.observation import Observation, contacts_in
from scoring.patient.span import Span, days_still_filling
from scoring.patient.voids import cancel_voids

# Bounds memory. A class with more examples is sampled, and weighted back to its true rate.
MAX_PER_CLASS = {True: 60_000, False: 200_000}
_EXAMPLES_AT_ONCE = 25_000
# As a share of the horizon.
_TOLERABLE_LAG = 0.2


@dataclass(frozen=True)
class Sample:
    # With patient_id, index_date, age, sex, label, weight and fold.
    examples: pl.DataFrame
    features: Features
    # Each `patient_id`'s `family` of code systems.
    families: pl.DataFrame

    def where(self, condition: pl.Expr) -> "Sample":
        rows = self.examples.select(condition).to_series()
        examples = self.examples.filter(rows)
        features = Features(self.features.names, self.features.matrix[rows.to_numpy()])
        return Sample(examples, features, self.families.join(examples, "patient_id", "semi"))


@dataclass(frozen=True)
class Study:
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
    def design(self) -> Design:
        return DESIGNS[self.options.method]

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

        def patients_to_follow(lag: int) -> int:
            enrolment = Enrolment.of(self.span.less(lag).last, self.options.horizon_years)
            return enrolled(self.lines, enrolment)["patient_id"].n_unique()

        # A cohort that entered one horizon before the end would be lost for a few thin weeks.
        if 0 < self.days_filling <= _TOLERABLE_LAG * 365 * self.options.horizon_years:
            loses_most = 2 * patients_to_follow(self.days_filling) < patients_to_follow(0)
            return 0 if loses_most else self.days_filling
        return self.days_filling

    @cached_property
    def observation(self) -> Observation:
        patients, coverage = self.records["patients"], self.records["coverage"]
        contacts = contacts_in(self.lines, self.records["visits"])
        return Observation.of(patients, coverage, contacts, self.span.less(self.lag_days))

    @cached_property
    def strokes(self) -> pl.DataFrame:
        return stroke_dates(self.lines, self.options.code_sets)

    def enrolment(self, years_earlier: int = 0) -> Enrolment:
        """The last year whose index dates have their whole horizon inside the data."""
        end = self.span.less(self.lag_days).last
        return Enrolment.of(end, self.options.horizon_years + years_earlier)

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
        eligible = at_risk(candidates, self.records["patients"], self.strokes)
        return stroke_examples(eligible, self.observation, years)

    def examples(
        self, enrolment: Enrolment, years: int, random: np.random.Generator
    ) -> pl.DataFrame:
        examples = self.followed(enrolled(self.lines, enrolment), years)
        examples = examples.with_columns(age=age_on("index_date"))
        if ages := AgeRange.of(examples):
            examples = examples.filter(ages.admits(pl.col("age")))
        else:
            examples = examples.with_columns(age=pl.lit(None, pl.Float64))
        try:
            require_outcomes(examples, f"a stroke within {years} years of a claim")
        except NotReady as error:
            raise NotReady(
                f"{error} Claims that ended from {enrolment} were followed. "
                "Import more years, or try another --horizon-years."
            ) from None
        parts = []
        for label, limit in MAX_PER_CLASS.items():
            whole = examples.filter(label=label)
            part = at_most(whole, limit, random)
            parts.append(part.with_columns(pl.col("weight") * whole.height / part.height))
        return pl.concat(parts)

    def sample(
        self, examples: pl.DataFrame, look_back_days: int, random: np.random.Generator
    ) -> Sample:
        examples = deal_folds(
            examples.sort("patient_id", "index_date", maintain_order=True), ["label"], random
        )
        known = pl.col("ended") <= examples["index_date"].max()
        parts, families = [], []
        for part in examples.iter_slices(_EXAMPLES_AT_ONCE):
            theirs = pl.col("patient_id").is_in(part["patient_id"].implode())
            lines = claim_lines(self.lines.filter(known, theirs)).with_row_index("line")
            coded = Coded(lines, self.maps)
            parts.append(features_of(part, lines, coded, look_back_days, self.design.inpatient))
            used = coded.lines_with(pl.lit(True), "family")
            families.append(
                used.select(lines["patient_id"].gather(used["line"]), "family").unique()
            )
        return Sample(examples, Features.stacked(parts), pl.concat(families))
