"""Scoring each patient at the end of their last claim."""

import polars as pl
import torch
from pydantic import BaseModel
from safetensors.torch import load

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.ages import AgeRange, age_on, age_reason
from scoring.models.claims.cohort import first_cerebrovascular
from scoring.models.claims.features import as_matrix, claim_lines, concepts_of, features_of
from scoring.models.claims.network import Network, Sizes
from scoring.models.diagnoses import dated_diagnoses
from scoring.models.scores import DECEASED, Categories, score_rows


class State(BaseModel, frozen=True):
    sizes: Sizes
    features: list[str]
    systems: list[str]
    icd9: dict[str, str]
    ages: AgeRange | None
    calibration: Calibration
    categories: Categories


class Scorer:
    def __init__(self, artifact: Artifact) -> None:
        self.options = artifact.card.options
        self.state = State.model_validate(artifact.state)
        self.network = Network(self.state.sizes).eval()
        self.network.load_state_dict(load(artifact.weights))

    def __call__(self, records: Records) -> Results:
        state = self.state
        lines = claim_lines(records["claims"])
        concepts = concepts_of(lines, state.icd9)
        patients = self._with_reasons(records["patients"], lines, concepts)
        eligible = patients.filter(pl.col("reason").is_null())
        matrix = as_matrix(features_of(eligible, lines, concepts), eligible.height, state.features)
        logits = self.network(torch.from_numpy(matrix.toarray())).numpy()
        scored = eligible.select("patient_id", probability=pl.Series(state.calibration(logits)))
        subjects = patients.join(scored, on="patient_id", how="left")
        return Results(score_rows(subjects, "stroke", state.categories, self.options.horizon_years))

    def _with_reasons(
        self, patients: pl.DataFrame, lines: pl.DataFrame, concepts: pl.DataFrame
    ) -> pl.DataFrame:
        latest = lines.group_by("patient_id").agg(index_date=pl.col("ended").max())
        earlier = first_cerebrovascular(dated_diagnoses(lines), self.options.code_sets)
        readable = pl.col("system").is_in(self.state.systems).any()
        systems = concepts.group_by("patient_id").agg(readable=readable)
        reason = (
            DECEASED.when(pl.col("index_date").is_null())
            .then(pl.lit("no claims"))
            .when(pl.col("code").is_not_null())
            .then(pl.format("earlier cerebrovascular disease ({})", "code"))
            .when(~pl.col("readable"))
            .then(pl.lit("all codes are in systems that the model has not learned"))
            .otherwise(age_reason(self.state.ages))
        )
        for facts in (latest, earlier, systems):
            patients = patients.join(facts, on="patient_id", how="left")
        aged = patients.with_columns(subject_id="patient_id", age=age_on("index_date"))
        return aged.with_columns(reason=reason)
