"""Who is already diagnosed, and who falls ill within the horizon."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from scoring.contract.frames import Records
from scoring.contract.version import TrainingOptions
from scoring.models.common.folds import deal_folds
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.onsets import Onsets
from scoring.models.exams.features import exams_of
from scoring.patient.conditions import onsets_of
from scoring.patient.observation import Observation, contacts_of
from scoring.patient.span import Span, days_still_filling

# Codes are the record of a disease if they name it for this share of those who have it.
CODED_SHARE = 0.75
# Flags that say "no" of fewer patients than this, for each who has the disease, are no answers.
# They are set when a diagnosis is made, as a code is.
DENIED_PER_DIAGNOSED = 0.1


def with_diagnoses(exams: pl.DataFrame, diagnosed: pl.DataFrame) -> pl.DataFrame:
    """Add `{disease}_now`: whether it was diagnosed by the exam, if that is known.

    `diagnosed` has `patient_id`, `outcome` and `diagnosed_on`.
    """
    for disease in DISEASES:
        days = diagnosed.filter(outcome=disease).select("patient_id", "diagnosed_on")
        now = pl.when(pl.col("diagnosed_on") <= pl.col("date")).then(True).otherwise(disease)
        exams = (
            exams.join(days, on="patient_id", how="left", maintain_order="left")
            .with_columns(now.alias(f"{disease}_now"))
            .drop("diagnosed_on")
        )
    return exams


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
            exams = exams.with_columns(onsets.exams["onset"].alias(f"{disease}_onset"))
        return in_folds(exams.drop("row"), random)

    def in_words(self, disease: str) -> str:
        """Where the labels come from, for the model's card."""
        flagged = self.exams[disease].count() / max(self.exams.height, 1)
        return (
            f"For {disease}, labels come from the flag on {flagged:.0%} of "
            f"the exams, and from any diagnosis codes. {self.onsets[disease].in_words()}"
        )


def in_folds(labelled: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    """They are stratified by the rarer disease first."""
    return deal_folds(labelled, [f"{disease}_label" for disease in reversed(DISEASES)], random)


def followed_exams(records: Records, options: TrainingOptions) -> FollowedExams:
    exams = exams_of(records).with_row_index("row")
    examined = exams.select("patient_id").unique()
    theirs = {
        name: rows.join(examined, on="patient_id", how="semi") if "patient_id" in rows else rows
        for name, rows in records.items()
    }
    diagnosed = onsets_of(theirs, list(DISEASES.values()), options)
    exams = with_diagnoses(exams, diagnosed)
    deaths = theirs["patients"].select("patient_id", "death_date")
    # An exam is one contact, in whichever table its results are.
    as_visits = {
        "visits": exams.select("patient_id", visit_date="date"),
        "observations": theirs["observations"].clear(),
    }
    contacts = contacts_of(theirs | as_visits)

    @cache
    def observation(by_codes: bool) -> Observation:
        span = _span_of_codes(theirs, options) if by_codes else Span.of(exams["date"])
        return Observation.of(
            theirs["patients"], theirs["coverage"], contacts, span, symptomless=True
        )

    onsets = {}
    for disease in DISEASES:
        found = diagnosed.filter(outcome=disease)
        own = (
            exams.select("row", "patient_id", "date", flag=disease)
            .join(deaths, on="patient_id", maintain_order="left")
            .join(
                found.select("patient_id", "barred_from", "onset"),
                on="patient_id",
                how="left",
                maintain_order="left",
            )
        )
        ill = found.drop_nulls("onset")
        denied = own.filter(flag=False)["patient_id"].n_unique()
        by_codes = ill["coded"].sum() >= CODED_SHARE * ill.height > 0
        recorded_when_made = by_codes or denied < DENIED_PER_DIAGNOSED * ill.height
        onsets[disease] = Onsets(own, observation(by_codes), recorded_when_made)
    return FollowedExams(exams, onsets, options.horizon_years)


def labelled_exams(
    records: Records, options: TrainingOptions, random: np.random.Generator
) -> pl.DataFrame:
    return followed_exams(records, options).labelled(random)


def _span_of_codes(records: Records, options: TrainingOptions) -> Span:
    """Of the claims and the problem list, less the days whose codes are not all in yet."""
    billed = records["claims"].drop_nulls("diagnosis_codes")["start_date"]
    days = pl.concat([billed, records["conditions"]["condition_date"]])
    span = Span.of(days)
    lag = options.claims_lag_days
    return span.less(days_still_filling(days, span) if lag is None else lag)


def examples_of(exams: pl.DataFrame, disease: str) -> pl.DataFrame:
    """The labelled exams, each with its `row` among them all."""
    columns = {"label": f"{disease}_label", "weight": f"{disease}_weight"}
    return (
        exams.select("patient_id", "date", "fold", **columns)
        .with_row_index("row")
        .drop_nulls("label")
    )


def up_to_last_example(exams: pl.DataFrame, disease: str) -> pl.DataFrame:
    """No later exam is an example's history, so none need be encoded."""
    of_next_example = pl.when(pl.col(f"{disease}_label").is_not_null()).then("patient_id")
    return exams.filter(of_next_example.backward_fill() == pl.col("patient_id"))
