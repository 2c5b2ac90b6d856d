"""Judging stored versions on this site's past: what would they have said, and what followed?

Each patient is scored at their first record in each of some years, on what was known then. The
first record is taken, since to be the last one of a year is to have had no illness in the rest.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Self

import polars as pl
from sqlalchemy import Connection

from scoring.contract.batches import detached
from scoring.contract.frames import Records
from scoring.contract.model import Model, Scorer
from scoring.contract.version import Artifact, Card
from scoring.db import registry
from scoring.db.results.history import JUDGED
from scoring.errors import NotReady
from scoring.evaluation.comparison import BASELINE
from scoring.jobs.training import monitoring
from scoring.jobs.training.rates import score_in_memory
from scoring.jobs.training.versions import model_of
from scoring.models.common.folds import lots
from scoring.patient.span import Span

# What tells one score from another.
KEY = ["subject_id", "patient_id", "outcome", "index_date"]
_SCORES_A_PATIENT = 2
_MAX_PATIENTS = 30_000
# The results of one exam come in over a few days.
_GRACE = timedelta(days=7)


@dataclass(frozen=True)
class Stored:
    """A version, opened."""

    name: str
    model: Model
    artifact: Artifact
    # Empty for a starter, and where this database has no record of them.
    trained_on: pl.Series

    @classmethod
    def open(cls, connection: Connection, name: str) -> Self:
        with connection.begin():
            model = model_of(connection, name)
            artifact = registry.load(connection, model, name)
            trained_on = registry.fitted_patients(connection, name)
        return cls(name, model.for_options(artifact.card.options), artifact, trained_on)

    @property
    def card(self) -> Card:
        return self.artifact.card

    def caveat(self) -> str:
        if len(self.trained_on) or not self.card.metrics:
            return ""
        return (
            f"This database has no record of whom {self.name} was trained on. If it was trained "
            "on these patients, the figures flatter it."
        )


class Replay:
    """Gathers the judged scores of the patients whom none of some versions was trained on."""

    def __init__(self, versions: list[Stored], day: date | None = None) -> None:
        """With `day`, the patients are scored as a run on that day would have scored them."""
        self._first = versions[0]
        self._day = day
        self._seen = pl.concat(version.trained_on for version in versions)
        self._patients = 0
        self._known: list[pl.DataFrame] = []

    @property
    def has_enough(self) -> bool:
        return self._patients >= _MAX_PATIENTS

    def add(self, batch: Records, judged: Callable[["Past"], pl.DataFrame]) -> None:
        """`judged` gives those of the batch's scores whose outcome is known."""
        model = self._first.model
        record_days = model.record_days(batch).drop_nulls()
        patients = record_days["patient_id"].unique()
        unseen = patients.filter(~patients.is_in(self._seen.implode()))
        chosen = unseen.gather(lots(unseen).arg_sort().head(_MAX_PATIENTS - self._patients))
        if chosen.is_empty():
            return
        self._patients += len(chosen)
        known = judged(Past(model, self._first.card, batch, record_days, chosen, self._day))
        if known.height:
            self._known.append(detached(known))

    def known(self) -> pl.DataFrame:
        if not self._patients:
            raise NotReady("Every patient here was in training, so none is left to test on.")
        if not self._known:
            raise NotReady(
                "No outcome is known yet for a patient who was kept out of training. That takes "
                "a labelled record or, for a forecast, records for "
                f"{self._first.card.options.horizon_years} years after one that can be scored."
            )
        return pl.concat(self._known)


@dataclass(frozen=True)
class Past:
    """The past of some `patients`. The rest of the batch shows how such patients are followed."""

    model: Model
    card: Card
    records: Records
    record_days: pl.DataFrame
    patients: pl.Series
    day: date | None

    def scores(self, scorer: Scorer) -> pl.DataFrame:
        if self.model.scores_records:
            theirs = self._theirs(self.records)
            return monitoring.score_records_after(self.model, scorer, theirs, date.min)
        fresh = monitoring.fresh_days(self.card)
        if self.day:
            theirs = self._theirs(self.records)
            return monitoring.score_patients_on(self.model, scorer, theirs, self.day, fresh)
        years = [self._scores_on(scorer, days, fresh) for days in self._index_days()]
        return pl.concat([JUDGED.to_frame(), *years]).unique(KEY, maintain_order=True)

    def with_outcomes(self, scores: pl.DataFrame) -> pl.DataFrame:
        return monitoring.with_outcomes(self.model, self.records, self.card, scores)

    def with_published(self, known: pl.DataFrame) -> pl.DataFrame:
        """With a baseline column for each outcome that has a published score."""
        scorer = self.model.published_scorer(self.card.options)
        if scorer is None or known.is_empty():
            return known
        published = self.scores(scorer).select(*KEY, published="probability")
        columns = {
            f"{BASELINE}{one.published}": pl.when(outcome=one.name).then("published")
            for one in self.model.outcomes
            if one.published
        }
        return known.join(published, on=KEY, how="left").with_columns(**columns).drop("published")

    def _theirs(self, records: Records) -> Records:
        is_theirs = pl.col("patient_id").is_in(self.patients.implode())
        return {
            name: rows.filter(is_theirs) if "patient_id" in rows else rows
            for name, rows in records.items()
        }

    def _index_days(self) -> list[pl.DataFrame]:
        """For each of the last years whose outcomes can be known: each patient's first day."""
        horizon = round(monitoring.DAYS_A_YEAR * self.card.options.horizon_years)
        last = Span.of(self.record_days["day"]).last - timedelta(horizon - 1)
        day = pl.col("day")
        firsts = (
            self.record_days.filter(
                day <= last, pl.col("patient_id").is_in(self.patients.implode())
            )
            .group_by("patient_id", years_back=(last - day).dt.total_days() // 365)
            .agg(day.min() + _GRACE)
            .sort("years_back", "patient_id")
        )
        # The latest years are the most like today. Where patients seldom come, earlier ones are
        # added, until there are two scores for each patient.
        years: list[pl.DataFrame] = []
        for year in firsts.partition_by("years_back"):
            if sum(chosen.height for chosen in years) < _SCORES_A_PATIENT * len(self.patients):
                years.append(year)
        return years

    def _scores_on(self, scorer: Scorer, days: pl.DataFrame, fresh: int) -> pl.DataFrame:
        own_day = pl.col("patient_id").replace_strict(
            days["patient_id"], days["day"], default=None, return_dtype=pl.Date
        )
        earlier = monitoring.as_of(self._theirs(self.records), own_day)
        scores = score_in_memory(self.model, scorer, earlier, days["patient_id"])
        return scores.filter(pl.col("index_date") > own_day - timedelta(fresh)).select(
            JUDGED.names()
        )
