"""Scoring each patient at their latest exam."""

import polars as pl
from safetensors.torch import load
from scipy.special import expit

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.models.common.devices import place
from scoring.models.common.scores import DECEASED, UNTRAINED, score_rows
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import DISEASES
from scoring.models.exams.cohort.exams import with_diagnoses
from scoring.models.exams.features import filled_exams, usable
from scoring.models.exams.histories import Histories
from scoring.models.exams.predictor import Predictor, State
from scoring.models.exams.reasons import Reasons, input_flags
from scoring.patient.ages import age_reason
from scoring.patient.conditions import eligibility_of
from scoring.patient.measurements import readings_of


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = State.model_validate(artifact.state)
        self.predict = Predictor(self.state, self.state.new_network())
        self.predict.network.load_state_dict(load(artifact.weights))
        place(self.predict.network, device)

    def __call__(self, records: Records) -> Results:
        attributes = self.state.attributes
        readings = readings_of(records)
        exams = filled_exams(readings.exams, records["patients"])
        eligibility = eligibility_of(records, list(DISEASES.values()), self.card.options)
        measured = with_diagnoses(usable(exams, attributes), eligibility)
        latest = _latest_exams(measured, records["patients"], eligibility)
        index_dates = measured.group_by("patient_id").agg(index_date=pl.col("date").max())
        # The exams as they were before what the version ignores was masked.
        unmasked = exams.join(latest.rows, on=["patient_id", "date"], how="semi")
        at_latest = unmasked.select("patient_id", "age", flags=input_flags(attributes))
        patients = (
            records["patients"]
            .join(index_dates, on="patient_id", how="left")
            .join(at_latest, on="patient_id", how="left")
            .join(readings.left_out, on="patient_id", how="left")
            .with_columns(
                subject_id="patient_id",
                examined=pl.col("patient_id").is_in(exams["patient_id"].implode()),
            )
        )
        risks = self._risks(latest)
        parts = []
        for disease in DISEASES:
            if disease in risks:
                subjects = patients.join(risks[disease], on="patient_id", how="left")
            else:
                subjects = patients.with_columns(probability=None)
            parts.append(self._rows(subjects, eligibility, disease))
        scores = pl.concat(parts)
        scored = latest.rows.join(scores.drop_nulls("probability"), on="patient_id", how="semi")
        inputs = scored.select(*attributes, subject_id="patient_id")
        return Results(scores, counts=readings.counts, inputs=inputs)

    def _risks(self, latest: Histories) -> dict[str, pl.DataFrame]:
        """For each trained disease: patient_id, probability and reasons."""
        if latest.rows.is_empty():
            return {}
        reasons = Reasons(latest, self.state.attributes)
        risks = {}
        for disease, prediction in self.predict(latest).items():
            found = latest.rows.select("patient_id", probability=expit(prediction.logits))
            risks[disease] = found.join(reasons(prediction.contributions), on="patient_id")
        return risks

    def _rows(
        self, subjects: pl.DataFrame, eligibility: pl.DataFrame, disease: str
    ) -> pl.DataFrame:
        reason = (
            DECEASED.when(pl.col("barred").is_not_null())
            .then("barred")
            .when(pl.col("index_date").is_null() & pl.col("left_out").is_not_null())
            .then(pl.format("no exam outside {}", "left_out"))
            .when(~pl.col("examined"))
            .then(pl.lit("no exams"))
            .when(disease not in self.state.diseases)
            .then(UNTRAINED)
            .when(pl.col("index_date").is_null())
            .then(pl.lit("too few measurements in any exam"))
            .otherwise(age_reason(self.state.ages))
        )
        known = subjects.join(eligibility.filter(outcome=disease), on="patient_id", how="left")
        flags = pl.concat_str("caution", "flags", separator="; ", ignore_nulls=True)
        return score_rows(
            known.with_columns(reason=reason, flags=flags.replace("", None)),
            DISEASES[disease],
            self.card,
        )


def _latest_exams(
    exams: pl.DataFrame, patients: pl.DataFrame, eligibility: pl.DataFrame
) -> Histories:
    """Of the patients who could get a score: those alive, and free of at least one disease."""
    bars = eligibility.group_by("patient_id").agg(pl.col("barred").count())
    at_risk = patients.filter(pl.col("death_date").is_null()).join(
        bars.filter(barred=len(DISEASES)), on="patient_id", how="anti"
    )
    exams = exams.filter(pl.col("patient_id").is_in(at_risk["patient_id"].implode()))
    return Histories(exams, tensor_of(exams["patient_id"].is_last_distinct().arg_true()))
