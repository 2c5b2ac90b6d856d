"""Who is already diagnosed, and who falls ill within the horizon."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.models.common.folds import deal_folds
from scoring.models.common.seeding import at_most
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.onsets import Onsets
from scoring.models.exams.features import exams_of
from scoring.patient.diagnoses import dated_diagnoses, first_coded
from scoring.patient.observation import Observation, contacts_in
from scoring.patient.span import Span, days_still_filling

# Bounds time and memory.
MAX_PATIENTS = 30_000
# Claims are the record of a disease if they name it for this share of those who have it.
CODED_SHARE = 0.75
# Flags that say "no" of fewer patients than this, for each who has the disease, are no answers.
# They are set when a diagnosis is made, as a code is.
DENIED_PER_DIAGNOSED = 0.1


def first_diagnosed(
    exams: pl.DataFrame, diagnoses: pl.DataFrame, options: TrainingOptions
) -> pl.DataFrame:
    """`{disease}_on`, by an exam's flag or a claim. A later false flag does not undo it."""
    found = []
    for disease, outcome in DISEASES.items():
        flagged = exams.filter(disease)
        coded = first_coded(diagnoses, options.codes_of(outcome))
        found.append(flagged.select("patient_id", pl.col("date").alias(f"{disease}_on")))
        found.append(coded.select("patient_id", pl.col("coded_on").alias(f"{disease}_on")))
    return pl.concat(found, how="diagonal").group_by("patient_id").min()


def with_diagnoses(exams: pl.DataFrame, diagnosed: pl.DataFrame) -> pl.DataFrame:
    """Add `{disease}_on`, and `{disease}_now`: whether it was diagnosed by the exam, if known."""
    exams = exams.join(diagnosed, on="patient_id", how="left", maintain_order="left")
    columns = []
    for disease in DISEASES:
        by_then = pl.col(f"{disease}_on") <= pl.col("date")
        columns.append(pl.when(by_then).then(True).otherwise(disease).alias(f"{disease}_now"))
    return exams.with_columns(columns)


@dataclass(frozen=True)
class FollowedExams:
    # Each has its `row`, and the columns of `with_diagnoses`.
    exams: pl.DataFrame
    onsets: dict[str, Onsets]
    years: int

    def labelled(self, random: np.random.Generator) -> pl.DataFrame:
        """Every exam, with a `fold` and each disease's onset label and weight where it has them."""
        exams = self.exams
        for disease, onsets in self.onsets.items():
            # Where a diagnosis would be on record, silence means "no".
            silence = pl.when(onsets.watched).then(False)
            exams = exams.with_columns(pl.col(f"{disease}_now").fill_null(silence))
            named = onsets.examples(self.years).select(
                "row", pl.col("label", "weight").name.prefix(f"{disease}_")
            )
            exams = exams.join(named, on="row", how="left", maintain_order="left")
        # The folds are stratified by the rarer disease first.
        labels = [f"{disease}_label" for disease in reversed(DISEASES)]
        return deal_folds(exams.drop("row"), labels, random)


def followed_exams(
    records: Records, options: TrainingOptions, random: np.random.Generator | None = None
) -> FollowedExams:
    """With `random`, of at most MAX_PATIENTS patients."""
    exams = exams_of(records)
    chosen = exams.select("patient_id").unique(maintain_order=True)
    if random:
        chosen = at_most(chosen, MAX_PATIENTS, random)
    exams = exams.join(chosen, on="patient_id", maintain_order="left").with_row_index("row")
    theirs = {
        name: records[name].join(chosen, on="patient_id", how="semi")
        for name in ("patients", "coverage", "claims")
    }
    diagnoses = dated_diagnoses(theirs["claims"])
    exams = with_diagnoses(exams, first_diagnosed(exams, diagnoses, options))
    deaths = theirs["patients"].select("patient_id", "death_date")
    coded_claims = theirs["claims"].drop_nulls("diagnosis_codes")
    contacts = contacts_in(theirs["claims"], exams.select("patient_id", visit_date="date"))

    @cache
    def observation(by_claims: bool) -> Observation:
        span = _claims_span(coded_claims, options) if by_claims else Span.of(exams["date"])
        return Observation.of(
            theirs["patients"], theirs["coverage"], contacts, span, symptomless=True
        )

    onsets = {}
    for disease in DISEASES:
        own = exams.select("row", "patient_id", "date", flag=disease, onset=f"{disease}_on")
        own = own.join(deaths, on="patient_id", maintain_order="left")
        diagnosed = own.drop_nulls("onset")["patient_id"].n_unique()
        coded = first_coded(diagnoses, options.codes_of(DISEASES[disease])).height
        denied = own.filter(flag=False)["patient_id"].n_unique()
        by_claims = coded >= CODED_SHARE * diagnosed > 0
        recorded_when_made = by_claims or denied < DENIED_PER_DIAGNOSED * diagnosed
        onsets[disease] = Onsets(own, observation(by_claims), recorded_when_made)
    return FollowedExams(exams, onsets, options.horizon_years)


def labelled_exams(
    records: Records, options: TrainingOptions, random: np.random.Generator
) -> pl.DataFrame:
    return followed_exams(records, options, random).labelled(random)


def _claims_span(claims: pl.DataFrame, options: TrainingOptions) -> Span:
    """Less the days whose claims are not all in yet."""
    span = Span.of(claims["start_date"])
    lag = options.claims_lag_days
    return span.less(days_still_filling(claims["start_date"], span) if lag is None else lag)


def examples_of(exams: pl.DataFrame, disease: str) -> pl.DataFrame:
    """The labelled exams, each with its `row` among them all."""
    columns = {"label": f"{disease}_label", "weight": f"{disease}_weight"}
    return (
        exams.select("patient_id", "date", "fold", **columns)
        .with_row_index("row")
        .drop_nulls("label")
    )
