"""Scoring each patient at the end of their last claim."""

import polars as pl
from safetensors.torch import load

from scoring.contract.frames import Records, Results
from scoring.contract.version import Artifact
from scoring.models.claims import STROKE
from scoring.models.claims.eligibility import assessed, flags
from scoring.models.claims.facts import facts
from scoring.models.claims.features.definitions import CLAIMS_IN_A_YEAR
from scoring.models.claims.features.extraction import features_of, monitored
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.network.layers import Network
from scoring.models.claims.predictor import Predictor
from scoring.models.claims.reasons import Reasons
from scoring.models.claims.state import State
from scoring.models.common.devices import place
from scoring.models.common.scores import score_rows


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = State.model_validate(artifact.state)
        network = Network(self.state.hyperparameters).eval()
        network.load_state_dict(load(artifact.weights))
        place(network, device)
        self.predict = Predictor(self.state, network)
        self.reasons = Reasons(self.state)

    def __call__(self, records: Records) -> Results:
        state = self.state
        coded = CodedLines(records["claims"], state.maps)
        patients = assessed(records["patients"], coded, state, self.card.options.code_sets)
        patients = patients.with_columns(subject_id="patient_id", facts=facts())
        eligible = patients.filter(pl.col("reason").is_null())
        if eligible.is_empty():
            subjects = patients.with_columns(probability=None)
            inputs = pl.DataFrame()
        else:
            inpatient = state.hyperparameters.inpatient
            matrix = features_of(eligible, coded, state.look_back_days, inpatient)
            subjects = patients.join(self._scored(eligible, matrix), on="patient_id", how="left")
            inputs = monitored(matrix).with_columns(eligible["subject_id"])
        scores = score_rows(subjects, STROKE, self.card)
        return Results(scores, counts=_count_problems(coded), inputs=inputs)

    def _scored(self, patients: pl.DataFrame, matrix: FeatureMatrix) -> pl.DataFrame:
        """Each `patient_id` with its `probability`, `flags` and `reasons`."""
        inputs = self.predict.inputs(matrix)
        scored = patients.with_columns(
            probability=self.predict.probabilities(inputs),
            claims_in_a_year=matrix.column(CLAIMS_IN_A_YEAR),
        ).select("patient_id", "probability", flags=flags(self.state))
        return scored.join(self.reasons(patients, matrix, inputs), on="patient_id")


def _count_problems(coded: CodedLines) -> dict[str, int]:
    """How many codes could not be mapped, by the reason."""
    problems = coded.by_line("problem", where=pl.col("problem").is_not_null())
    return dict(problems["problem"].value_counts().rows())
