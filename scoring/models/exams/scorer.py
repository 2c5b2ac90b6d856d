"""Scoring each patient at their latest exam."""

import polars as pl
from pydantic import BaseModel
from safetensors.torch import load

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.ages import AgeRange, age_reason
from scoring.models.diagnoses import dated_diagnoses
from scoring.models.exams import MODEL
from scoring.models.exams.cohort import first_diagnosed
from scoring.models.exams.features import Bins, enough_measures, exams_of
from scoring.models.exams.network import Network, Sizes
from scoring.models.scores import DECEASED, UNTRAINED, Categories, score_rows
from scoring.models.tensors import tensor_of


class State(BaseModel, frozen=True):
    sizes: Sizes
    bins: Bins
    ages: AgeRange | None
    calibrations: dict[str, Calibration]
    categories: Categories = Categories(cut_points=(0.05, 0.1, 0.2, 0.4))


class Scorer:
    def __init__(self, artifact: Artifact) -> None:
        self.options = artifact.card.options
        self.state = state = State.model_validate(artifact.state)
        self.network = Network(len(state.bins.edges), state.calibrations, state.sizes).eval()
        self.network.load_state_dict(load(artifact.weights))

    def __call__(self, records: Records) -> Results:
        exams = exams_of(records)
        diagnoses = dated_diagnoses(records["claims"])
        patients = (
            records["patients"]
            .join(self._latest(exams), on="patient_id", how="left")
            .with_columns(
                subject_id="patient_id",
                examined=pl.col("patient_id").is_in(exams["patient_id"].implode()),
            )
        )
        return Results(pl.concat(self._rows(patients, exams, diagnoses, d) for d in MODEL.outcomes))

    def _latest(self, exams: pl.DataFrame) -> pl.DataFrame:
        """Each patient's last usable exam, with a probability for each disease."""
        usable = exams.filter(enough_measures(list(self.state.bins.edges)))
        last = usable["patient_id"].is_last_distinct()
        latest = usable.filter(last).select("patient_id", "age", index_date="date")
        latest = latest.with_columns(pl.lit(None, pl.Float64).alias(d) for d in MODEL.outcomes)
        if usable.is_empty():
            return latest
        positions, chosen = self.state.bins.positions(usable), tensor_of(last.arg_true())
        states = self.network.states(positions, usable["patient_id"], chosen)
        return latest.with_columns(
            pl.Series(disease, calibrate(self.network.logits(disease, states).numpy()))
            for disease, calibrate in self.state.calibrations.items()
        )

    def _rows(
        self, patients: pl.DataFrame, exams: pl.DataFrame, diagnoses: pl.DataFrame, disease: str
    ) -> pl.DataFrame:
        codes = getattr(self.options.code_sets, disease)
        diagnosed = first_diagnosed(exams, diagnoses, disease, codes)
        reason = (
            DECEASED.when(pl.col("diagnosed_on").is_not_null())
            .then(pl.lit("already diagnosed"))
            .when(~pl.col("examined"))
            .then(pl.lit("no exams"))
            .when(disease not in self.state.calibrations)
            .then(UNTRAINED)
            .when(pl.col("index_date").is_null())
            .then(pl.lit("too few measurements in any exam"))
            .otherwise(age_reason(self.state.ages))
        )
        subjects = patients.join(diagnosed, on="patient_id", how="left").with_columns(
            probability=disease, reason=reason
        )
        return score_rows(subjects, disease, self.state.categories, self.options.horizon_years)
