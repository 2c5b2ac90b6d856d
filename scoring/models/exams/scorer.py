"""Scoring each patient at their latest exam."""

from collections.abc import Mapping
from dataclasses import dataclass

import polars as pl
from scipy.special import expit

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact, Card
from scoring.models.common.devices import place
from scoring.models.common.scores import DECEASED, UNTRAINED, score_rows
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import with_diagnoses
from scoring.models.exams.features import filled_exams
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import RiskModel
from scoring.models.exams.reasons import Reasons
from scoring.models.exams.record import with_record
from scoring.models.exams.stored import VersionState, opened
from scoring.patient.conditions import eligibility_of
from scoring.patient.deaths import without_false_deaths
from scoring.patient.measurements import readings_of
from scoring.patient.voids import with_voids_cancelled

_RISKS = pl.Schema(
    {
        "patient_id": pl.String,
        "index_date": pl.Date,
        "refusal": pl.String,
        "flags": pl.String,
        "probability": pl.Float64,
        "reasons": pl.String,
    }
)


def open_version(artifact: Artifact, device: str) -> "Scorer":
    state = VersionState.model_validate(artifact.state)
    own, starters = opened(artifact, state)
    for predictor in filter(None, (own, starters.diabetes)):
        place(predictor.network, device)
    models = dict.fromkeys(own.state.diseases, own) | starters.without(own.state.diseases).models()
    return Scorer(artifact.card, models, bool(state.entries), state.from_format_2)


@dataclass(frozen=True)
class Scorer:
    card: Card
    # The one that serves each disease. One may serve both.
    models: Mapping[str, RiskModel]
    reads_record: bool = False
    from_format_2: bool = False

    def __call__(self, records: Records) -> Results:
        records = without_false_deaths(with_voids_cancelled(records))
        readings = readings_of(records)
        taken = readings.exams
        if self.from_format_2:
            taken = taken.with_columns(
                glucose_mg_dl=pl.coalesce("glucose_mg_dl", "random_glucose_mg_dl"),
                random_glucose_mg_dl=pl.lit(None, pl.Float64),
            )
        exams = filled_exams(taken, records["patients"])
        eligibility = eligibility_of(records, list(DISEASES.values()), self.card.options)
        exams = with_diagnoses(exams, eligibility)
        if self.reads_record:
            exams = with_record(exams, records)
        patients = (
            records["patients"]
            .join(readings.left_out, on="patient_id", how="left")
            .with_columns(
                subject_id="patient_id",
                examined=pl.col("patient_id").is_in(exams["patient_id"].implode()),
            )
        )
        risks: dict[str, pl.DataFrame] = {}
        for disease, model in self.models.items():
            if disease not in risks:
                served = [name for name, other in self.models.items() if other is model]
                at_risk = _at_risk(patients, eligibility, served)
                risks |= _risks(model, served, exams, at_risk, checked=not self.from_format_2)
        parts = []
        for disease in DISEASES:
            found = risks.get(disease, _RISKS.to_frame())
            subjects = patients.join(found, on="patient_id", how="left")
            parts.append(self._rows(subjects, eligibility, disease))
        scores = pl.concat(parts)
        return Results(scores, counts=readings.counts, inputs=self._inputs(exams, scores))

    def _rows(
        self, subjects: pl.DataFrame, eligibility: pl.DataFrame, disease: str
    ) -> pl.DataFrame:
        reason = (
            DECEASED.when(pl.col("barred").is_not_null())
            .then("barred")
            .when(pl.col("examined") & (disease not in self.models))
            .then(UNTRAINED)
            .when(pl.col("index_date").is_null() & pl.col("left_out").is_not_null())
            .then(pl.format("no exam outside {}", "left_out"))
            .when(~pl.col("examined"))
            .then(pl.lit("no exams"))
            .when(pl.col("index_date").is_null())
            .then(pl.lit("too few measurements in any exam"))
            .otherwise("refusal")
        )
        known = subjects.join(eligibility.filter(outcome=disease), on="patient_id", how="left")
        flags = pl.concat_str("caution", "flags", separator="; ", ignore_nulls=True)
        return score_rows(
            known.with_columns(reason=reason, flags=flags.replace("", None)),
            DISEASES[disease],
            self.card,
        )

    def _inputs(self, exams: pl.DataFrame, scores: pl.DataFrame) -> pl.DataFrame:
        """Of the patients whom the site's own model scored, to measure drift by."""
        own = scores.drop_nulls("probability").remove(
            pl.col("outcome").is_in(list(self.card.starters))
        )
        scored = exams.join(
            own, left_on=["patient_id", "date"], right_on=["patient_id", "index_date"], how="semi"
        )
        return scored.select(*(n for n in self.card.spreads if n in exams), subject_id="patient_id")


def _at_risk(
    patients: pl.DataFrame, eligibility: pl.DataFrame, diseases: list[str]
) -> pl.DataFrame:
    """Those who could get a score: the living, who are free of at least one of the diseases."""
    bearing = eligibility.filter(pl.col("outcome").is_in(diseases))
    bars = bearing.group_by("patient_id").agg(pl.col("barred").count())
    living = patients.filter(pl.col("death_date").is_null()).select("patient_id")
    return living.join(bars.filter(barred=len(diseases)), on="patient_id", how="anti")


def _risks(
    model: RiskModel, diseases: list[str], exams: pl.DataFrame, at_risk: pl.DataFrame, checked: bool
) -> dict[str, pl.DataFrame]:
    """_RISKS for each disease, of the patients who have a usable exam."""
    readable = model.readable(exams)
    index_dates = readable.filter("usable").group_by("patient_id").agg(index_date=pl.max("date"))
    theirs = readable.join(
        index_dates.join(at_risk, on="patient_id"), on="patient_id", maintain_order="left"
    )
    theirs = theirs.filter(pl.col("date") <= pl.col("index_date"))
    if theirs.is_empty():
        return dict.fromkeys(diseases, pl.concat([_RISKS.to_frame(), index_dates], how="diagonal"))

    latest = Histories(theirs, tensor_of(theirs["patient_id"].is_last_distinct().arg_true()))
    # The exams as they were before what the model ignores was masked.
    unmasked = exams.join(latest.rows, on=["patient_id", "date"], how="semi")
    remarks = unmasked.select("patient_id", refusal=model.refusal(), flags=model.flags())
    subjects = index_dates.join(remarks, on="patient_id", how="left")
    predictions = model(latest)
    reasons = Reasons(latest, predictions[diseases[0]].inputs, checked)
    risks = {}
    for disease, prediction in predictions.items():
        found = latest.rows.select("patient_id", probability=expit(prediction.logits))
        found = found.join(reasons(prediction.contributions), on="patient_id")
        risks[disease] = subjects.join(found, on="patient_id", how="left")
    return risks
