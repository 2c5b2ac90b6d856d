"""Which exams are followed by an onset within the horizon.

A site learns of a diagnosis in one of two ways. Most record it when it is made, as a code on a
claim, so a patient under observation with no record is free of it. A cohort study asks at each
exam, so its outcome is known only for those who come to an exam near the horizon.
"""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from scoring.contract.version import Ages, Incidence
from scoring.patient.follow_up import follow
from scoring.patient.incidence import at_ages, count_onsets, washout_years
from scoring.patient.observation import Observation

_LONGEST_WEIGHED_DAYS = 730
# By so long after an exam, diagnoses come at their usual rate.
_SETTLED_AFTER_DAYS = 730
# Fewer diagnoses than this do not show that rate.
_FEWEST_CASES = 30
_LONGEST_DELAY_DAYS = 300

_DAY = pl.col("date")
_ONSET = pl.col("onset")
_FLAG = pl.col("flag")
_DUE = pl.col("due")
# Neither diagnosed nor suspected at the exam.
_FREE = (pl.col("barred_from") > _DAY).fill_null(True)


@dataclass(frozen=True)
class Onsets:
    """The follow-up of one disease."""

    # In order of patient and date: row, patient_id, date, death_date, the exam's `flag`, and the
    # `barred_from` and `onset` of `patient.conditions.onsets_of`.
    exams: pl.DataFrame
    observation: Observation
    recorded_when_made: bool

    @cached_property
    def washout_years(self) -> int:
        return washout_years(self._patients.select("patient_id", "onset"), self.observation)

    @cached_property
    def watched(self) -> pl.Series:
        """For each exam, whether a diagnosis before or just after it would be on record."""
        if not self.recorded_when_made:
            return pl.repeat(False, self.exams.height, eager=True)
        settled_on = pl.col("entered_on").dt.offset_by(f"{self.washout_years}y")
        observed = pl.col("observed_until").is_not_null()
        return (
            self.exams.with_columns(self.observation.until(self.exams, "date"))
            .join(self.observation.entries(), on="patient_id", how="left", maintain_order="left")
            .select(observed & (_FLAG.is_not_null() | (settled_on <= _DAY)))
            .to_series()
        )

    @cached_property
    def delay_days(self) -> int:
        """How long a disease usually goes unrecorded, once an exam has said "no".

        It waits for the next contact. So the months after such an exam have too few diagnoses,
        and the delay is how many days' worth they lack. The horizon is lengthened by as much.
        If the first 730 days have a tenth fewer diagnoses than the later rate gives, it is 73 days.
        """
        denied = self.exams.filter(self.watched, _FREE, ~_FLAG)
        settled_on = _DAY + pl.duration(days=_SETTLED_AFTER_DAYS)
        periods = self.observation.periods
        whole = count_onsets(denied.with_columns(since=_DAY), periods)
        settled = count_onsets(denied.with_columns(since=settled_on), periods)
        early_years = whole.person_years - settled.person_years
        if settled.cases < _FEWEST_CASES:
            return 0
        expected = settled.cases / settled.person_years * early_years
        lacking = 1 - (whole.cases - settled.cases) / expected
        return round(min(max(0, lacking * _SETTLED_AFTER_DAYS), _LONGEST_DELAY_DAYS))

    def examples(self, years: int) -> pl.DataFrame:
        """`row`, `label` and `weight` of each exam that is free of the disease and is followed."""
        parts = (
            self._read_from_records(years),
            self._read_at_exams(self.exams.filter(~self.watched, _FREE, ~_FLAG), years),
        )
        return pl.concat(part.select("row", "label", "weight") for part in parts).sort("row")

    def incidence(self, patients: pl.DataFrame, ages: Ages | None) -> Incidence:
        """From each patient's first exam at which they are known to be free of the disease."""
        free = self.exams.filter(self.watched | ~self.exams["flag"], _FREE)
        at_risk = free.group_by("patient_id").agg(_ONSET.first(), since=_DAY.min())
        periods = self.observation.periods
        if not self.recorded_when_made:
            # Without enrolment, all that can be seen lies between two answers.
            enrolled = pl.col("patient_id").is_in(self.observation.enrolled.implode())
            between = (
                self._answers.remove(enrolled)
                .group_by("patient_id")
                .agg(start_date=_DAY.min(), end_date=_DAY.max())
            )
            periods = pl.concat([periods.filter(enrolled), between])
        return count_onsets(at_risk, at_ages(periods, patients, ages))

    def in_words(self) -> str:
        """What was taken, for the model's card."""
        if not self.recorded_when_made:
            return "The outcome is read from the flag of the exam nearest the horizon."
        words = f"Diagnoses are read from {self.observation.span}. {self.observation.basis}"
        if self.washout_years:
            words += (
                f" First codes up to year {self.washout_years} of observation are mostly old "
                "disease, so exams in that time count only if they have a flag."
            )
        if delay := self.delay_days:
            words += f" A diagnosis is recorded about {delay} days late, which is allowed for."
        return words

    @cached_property
    def _patients(self) -> pl.DataFrame:
        return self.exams.unique("patient_id")

    @cached_property
    def _answers(self) -> pl.DataFrame:
        """The exams that have a flag, with whether the patient was `ill` by then."""
        ill = (_ONSET <= _DAY).fill_null(False)
        return self.exams.drop_nulls("flag").select("patient_id", "date", ill=ill).sort("date")

    def _read_from_records(self, years: int) -> pl.DataFrame:
        """The outcome is a first flag or code while the patient is under observation."""
        # The ill are examined more often. So an exam stands for the time since the one before,
        # and ten in a month count as one.
        since_last = _DAY.diff().over("patient_id").dt.total_days() / _LONGEST_WEIGHED_DAYS
        horizon_ends = _DAY.dt.offset_by(f"{years}y")
        data_ends = self.observation.span.last
        # An exam with no flag may already hide a disease, which makes up for those found late.
        delay = pl.when(~_FLAG).then(self.delay_days).otherwise(0)
        on_record_by = horizon_ends + pl.duration(days=delay)
        examples = (
            self.exams.with_columns(weight=since_last.clip(upper_bound=1).fill_null(1))
            .filter(self.watched, _FREE, horizon_ends <= data_ends)
            .with_columns(index_date=_DAY, due=on_record_by.clip(upper_bound=data_ends))
        )
        # Where the data ends before the delay does, the onsets seen stand for the rest too.
        share_seen = 1 - (on_record_by - _DUE).dt.total_days() / (365.25 * years)
        weight = pl.col("weight")
        return follow(examples, self.observation, death_competes=False).with_columns(
            weight=pl.when("label").then(weight / share_seen).otherwise(weight)
        )

    def _read_at_exams(self, exams: pl.DataFrame, years: int) -> pl.DataFrame:
        """The outcome is the state at the exam nearest the horizon, within a third of it."""
        horizon = round(365.25 * years)
        ripe = (
            exams.with_columns(due=_DAY + pl.duration(days=horizon))
            .filter(self._answers["date"].max() >= _DUE if self._answers.height else False)
            .sort("due")
            .join_asof(
                self._answers.select("patient_id", read_on="date", label="ill"),
                left_on="due",
                right_on="read_on",
                by="patient_id",
                strategy="nearest",
                tolerance=f"{horizon // 3}d",
                check_sortedness=False,
            )
        )
        came_back = pl.col("read_on").is_not_null()
        window_opens = _DUE - pl.duration(days=horizon // 3)
        # Some sites stop examining a patient once they are diagnosed, and others do not. So an
        # early onset counts as far as a patient found well at such a time would come back.
        found_well = ripe.join(
            self._answers.remove("ill").select("patient_id", well_on="date"), on="patient_id"
        ).filter(pl.col("well_on").is_between(_DAY, window_opens, closed="none"))
        chance_of_return = (ripe if found_well.is_empty() else found_well).select(came_back.mean())
        early = (window_opens > _ONSET).fill_null(False)
        return ripe.select(
            "row",
            label=early | pl.col("label"),
            weight=pl.when(early)
            .then(chance_of_return.item())
            .otherwise(came_back.cast(pl.Float64)),
        ).filter(pl.col("weight") > 0)
