"""What the exams benchmarks share: a cohort's folds, fitted as `train` does and scored as `run`."""

from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import polars as pl
from harness import new_site

from scoring.contract.version import Card, TrainingOptions
from scoring.jobs.training.monitoring import as_of
from scoring.models.common.folds import TEST_FOLD, rotated
from scoring.models.common.seeding import seeded
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import followed_exams
from scoring.models.exams.cohort.sampling import sampled
from scoring.models.exams.cohort.selection import cohort_of
from scoring.models.exams.config import METHODS
from scoring.models.exams.fitting import fit
from scoring.models.exams.record import with_record
from scoring.models.exams.scorer import Scorer

DEFAULT = METHODS["default"]
HORIZONS = {"checkups": 3, "community": 5, "framingham": 6}
# The design was chosen on seeds 10 to 12.
SEED = 0


@cache
def records_of(folder):
    with new_site(folder) as site:
        return site.records("exams")


def of_patients(records, patients):
    chosen = pl.col("patient_id").is_in(patients.implode())
    return {n: rows.filter(chosen) if "patient_id" in rows else rows for n, rows in records.items()}


def scores_of(models, records, day, years):
    """As a run on the day would give them."""
    cuts = {name: outcome.cut_points for name, outcome in DISEASES.items()}
    options = TrainingOptions(horizon_years=years)
    card = Card(options=options, metrics={}, untrained={}, remarks=[], cut_points=cuts)
    scores = Scorer(card, models, reads_record=True)(as_of(records, day)).scores
    return scores.drop_nulls("probability").select("patient_id", "outcome", "probability")


@dataclass(frozen=True)
class Folds:
    records: dict
    years: int

    @cached_property
    def exams(self):
        followed = followed_exams(self.records, TrainingOptions(horizon_years=self.years))
        return with_record(followed.labelled(np.random.default_rng(SEED)), self.records)

    @cached_property
    def patients(self):
        return self.exams.select("patient_id", "fold").unique(maintain_order=True)

    def scores(self, fold, starters, day):
        """Of one fold's patients, by a model that was fitted to the other four."""
        with seeded(SEED) as random:
            exams = starters.with_logits(sampled(rotated(self.exams, fold), random))
            predictor = fit(cohort_of(exams, starters, DEFAULT), DEFAULT).predictor
        tested = rotated(self.patients, fold).filter(fold=TEST_FOLD)["patient_id"]
        models = dict.fromkeys(predictor.state.diseases, predictor)
        return scores_of(models, of_patients(self.records, tested), day, self.years)
