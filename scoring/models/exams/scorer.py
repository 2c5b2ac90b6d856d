"""Scoring each patient at their latest exam."""

import polars as pl
from safetensors.torch import load
from scipy.special import expit

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.models.common.devices import place
from scoring.models.common.scores import DECEASED, UNTRAINED, score_rows
from scoring.models.common.tensors import tensor_of
from scoring.models.exams import DISEASES, MODEL
from scoring.models.exams.cohort.exams import first_diagnosed, with_diagnoses
from scoring.models.exams.facts import in_range
from scoring.models.exams.features import (
    Histories,
    count_impossible,
    exams_of,
    usable,
)
from scoring.models.exams.predictor import Predictor, State
from scoring.models.exams.reasons import Reasons, missing
from scoring.patient.ages import age_reason
from scoring.patient.diagnoses import dated_diagnoses


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = State.model_validate(artifact.state)
        self.predict = Predictor(self.state, self.state.new_network())
        self.predict.network.load_state_dict(load(artifact.weights))
        place(self.predict.network, device)

    def __call__(self, records: Records) -> Results:
        diagnoses, attributes = dated_diagnoses(records["claims"]), list(self.state.bins.edges)
        exams = exams_of(records)
        diagnosed = first_diagnosed(exams, diagnoses, self.card.options.code_sets)
        measured = with_diagnoses(usable(exams, attributes), diagnosed)
        dates = measured.group_by("patient_id").agg(index_date=pl.col("date").max())
        alive = records["patients"].filter(pl.col("death_date").is_null())["patient_id"].implode()
        well = pl.any_horizontal(pl.col(f"{d}_on").is_null() for d in MODEL.outcome_names)
        measured = measured.filter(well, pl.col("patient_id").is_in(alive))
        last = Histories(measured, tensor_of(measured["patient_id"].is_last_distinct().arg_true()))
        latest = last.rows.select("patient_id", "age", flags=missing(attributes))
        patients = (
            records["patients"]
            .join(dates, on="patient_id", how="left")
            .join(latest, on="patient_id", how="left")
            .join(diagnosed, on="patient_id", how="left")
            .with_columns(
                subject_id="patient_id",
                examined=pl.col("patient_id").is_in(exams["patient_id"].implode()),
            )
        )
        subjects = dict.fromkeys(MODEL.outcome_names, patients.with_columns(probability=None))
        if measured.height:
            reasons = Reasons(last, attributes)
            for disease, prediction in self.predict(last).items():
                scored = latest.select("patient_id").with_columns(
                    probability=expit(prediction.logits)
                )
                scored = scored.join(reasons(prediction.contributions), on="patient_id")
                subjects[disease] = patients.join(scored, on="patient_id", how="left")
        scores = pl.concat(
            self._rows(frame, records["visits"], disease) for disease, frame in subjects.items()
        )
        scored = last.rows.join(scores.drop_nulls("probability"), on="patient_id", how="semi")
        counts = count_impossible(records["visits"])
        return Results(
            scores, counts=counts, inputs=scored.select(*attributes, subject_id="patient_id")
        )

    def _rows(self, subjects: pl.DataFrame, visits: pl.DataFrame, disease: str) -> pl.DataFrame:
        reason = (
            DECEASED.when(pl.col(f"{disease}_on").is_not_null())
            .then(pl.lit("already diagnosed"))
            .when(~pl.col("examined"))
            .then(pl.lit("no exams"))
            .when(disease not in self.state.diseases)
            .then(UNTRAINED)
            .when(pl.col("index_date").is_null())
            .then(pl.lit("too few measurements in any exam"))
            .otherwise(age_reason(self.state.ages))
        )
        known = subjects.join(in_range(visits, disease), on="patient_id", how="left")
        facts = pl.when(pl.col(f"{disease}_on").is_null()).then("facts")
        return score_rows(
            known.with_columns(reason=reason, facts=facts), DISEASES[disease], self.card
        )
