"""One batch of a site's records, and the examples that training and evaluation draw from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl

from scoring.contract.batches import detached
from scoring.contract.frames import Records
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.errors import NotReady
from scoring.models.claims import MODEL, STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.enrolment import Enrolment, enrolled
from scoring.models.claims.cohort.onsets import at_risk, labelled, onset_dates
from scoring.models.claims.cohort.sampling import sampled, thinned
from scoring.models.claims.cohort.timeline import Timeline
from scoring.models.claims.config import BY_METHOD, Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.extraction import features_of
from scoring.models.claims.features.histories import Histories
from scoring.models.claims.features.icd_conversion import icd9_categories, in_both_systems
from scoring.models.claims.features.risk_factors import READINGS
from scoring.patient.ages import AgeRange, age_on
from scoring.patient.incidence import washout_years
from scoring.patient.observation import Observation, contacts_of

_EXAMPLES_AT_ONCE = 25_000
# Each year of index dates weighs this share of the next. Care and coding change, and the scores
# are for today's.
_YEARLY_DISCOUNT = 0.6


@dataclass(frozen=True)
class Population:
    """The source population: everyone in the batch with a record that the model reads.

    Take the timeline's years, then an outcome's `examples` in them, and then their `dataset`.
    """

    records: Records
    histories: Histories
    # Each `patient_id` and `day` that could be an index date.
    index_days: pl.DataFrame
    options: TrainingOptions
    timeline: Timeline
    # Of the site's patients.
    share: float
    _given_washouts: Mapping[str, int] | None

    @classmethod
    def of(
        cls,
        records: Records,
        options: TrainingOptions,
        share: float = 1,
        timeline: Timeline | None = None,
        washouts: Mapping[str, int] | None = None,
    ) -> Self:
        """With its own timeline and washouts, unless those of another batch are given."""
        method = BY_METHOD[options.method]
        histories = Histories.of(records, method.whole_record)
        if method.inpatient:
            days = histories.days(list(READINGS))
        else:
            days = histories.claims.filter(setting="outpatient").select("patient_id", day="ended")
        if not timeline and not days["day"].count():
            raise NotReady(
                "There is nothing to learn from: no claim, condition, medication or reading stands."
                if method.whole_record
                else "The paper's method needs outpatient claims, and there are none."
            )
        timeline = timeline or Timeline.of(histories, days, options)
        return cls(records, histories, days, options, timeline, share, washouts)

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
    def observation(self) -> Observation:
        return Observation.of(
            self.records["patients"],
            self.records["coverage"],
            contacts_of({**self.records, "claims": self.histories.claims}),
            self.timeline.complete,
        )

    @cached_property
    def onsets(self) -> dict[str, pl.DataFrame]:
        """By outcome."""
        whole_record = self.hyperparameters.whole_record
        return {
            outcome.name: onset_dates(self.records, outcome, self.options, whole_record)
            for outcome in self.outcomes
        }

    @cached_property
    def washouts(self) -> Mapping[str, int]:
        """By outcome: for how many years after entry a first code is mostly old disease.

        A stay for a stroke is never that.
        """
        if self._given_washouts:
            return self._given_washouts
        found = {STROKE.name: 0}
        for outcome in self.outcomes[1:]:
            onsets = self.onsets[outcome.name].select("patient_id", "onset")
            years = washout_years(onsets, self.observation)
            found[outcome.name] = min(years, self.timeline.years_before())
        return found

    def at_risk(self, outcome: Outcome, candidates: pl.DataFrame) -> pl.DataFrame:
        return at_risk(candidates, self.records["patients"], self.onsets[outcome.name])

    def after_washout(self, outcome: Outcome) -> pl.DataFrame:
        """The `index_days` that are not too soon after their patient's entry."""
        if not (years := self.washouts[outcome.name]):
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
        known = self.known(outcome, periods, years, random)
        return sampled(known, random, self.share, for_training=True)

    def dataset(self, examples: pl.DataFrame, look_back_days: int) -> Dataset:
        """Work out the features of some examples."""
        examples = detached(examples.sort("patient_id", "index_date", maintain_order=True))
        inpatient = self.hyperparameters.inpatient
        parts = []
        for part in examples.iter_slices(_EXAMPLES_AT_ONCE):
            histories = self.histories.before(part)
            coded = histories.coded(self.maps)
            matrix = features_of(part, coded, look_back_days, inpatient, histories.exams)
            families = coded.by_patient("family").select("patient_id", "family").unique()
            parts.append(Dataset(part, matrix, look_back_days, detached(families)))
        return Dataset.stacked(parts) if parts else Dataset.empty(examples, look_back_days)


def _with_usable_ages(examples: pl.DataFrame) -> pl.DataFrame:
    """With `age`, and without those whom a run would not score for their age."""
    examples = examples.with_columns(age=age_on("index_date"))
    if ages := AgeRange.of(examples):
        return examples.filter(ages.admits(pl.col("age")))
    # Where most ages are unknown, the model does without them.
    return examples.with_columns(age=pl.lit(None, pl.Float64))
