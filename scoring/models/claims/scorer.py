"""Scoring each patient at the date of their latest record."""

from dataclasses import replace

import polars as pl

from scoring.contract.frames import Records, Results
from scoring.contract.outcomes import Outcome
from scoring.contract.version import Artifact
from scoring.models.claims import MODEL, eligibility
from scoring.models.claims.features.extraction import features_of, monitored
from scoring.models.claims.features.histories import Histories
from scoring.models.claims.features.lines import CodedLines
from scoring.models.claims.features.matrix import FeatureMatrix
from scoring.models.claims.features.risk_factors import READINGS
from scoring.models.claims.network.layers import load_networks
from scoring.models.claims.predictor import Predictor
from scoring.models.claims.reasons import Reasons
from scoring.models.claims.starter.scores import MEASUREMENTS, starter_scores
from scoring.models.claims.state import State
from scoring.models.common.devices import place
from scoring.models.common.scores import UNTRAINED, score_rows
from scoring.patient.conditions import eligibility_of
from scoring.patient.deaths import without_false_deaths
from scoring.patient.voids import with_voids_cancelled


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.state = state = State.model_validate(artifact.state)
        self.outcomes = [
            replace(outcome, codes=state.site_codes.get(outcome.name, outcome.codes))
            for outcome in MODEL.for_options(self.card.options).outcomes
        ]
        networks = load_networks(state.network_sizes(), artifact.weights)
        for network in networks:
            place(network, device)
        # For the outcomes that the site's own training serves.
        self.predictors = {
            name: Predictor(learned, network)
            for (name, learned), network in zip(state.learned.items(), networks, strict=True)
            if name not in self.card.starters
        }
        self.reasons = {
            name: Reasons(predictor.state, state.look_back_days)
            for name, predictor in self.predictors.items()
        }
        # A reading that no score takes must not make an old risk look fresh.
        used = {name for one in self.predictors.values() for name in one.state.ranges}
        used.update(MEASUREMENTS if self.card.starters else ())
        self.measurements = [name for name in READINGS if name in used]

    def __call__(self, records: Records) -> Results:
        state = self.state
        records = without_false_deaths(with_voids_cancelled(records))
        histories = Histories.of(records, state.hyperparameters.whole_record)
        coded = histories.coded(state.maps)
        patients = eligibility.dated(records["patients"], histories.days(self.measurements), coded)
        found = eligibility_of(records, self.outcomes, self.card.options)
        assessed = [self._assessed(patients, found, outcome) for outcome in self.outcomes]

        # The features are worked out once, for everyone who gets a score of any outcome.
        is_eligible = pl.DataFrame(
            [rows["reason"].is_null().alias(str(at)) for at, rows in enumerate(assessed)]
        )
        has_features = is_eligible.select(pl.any_horizontal(pl.all())).to_series()
        inputs = pl.DataFrame()
        if has_features.any():
            eligible = patients.filter(has_features)
            inpatient = state.hyperparameters.inpatient
            matrix = features_of(eligible, coded, state.look_back_days, inpatient, histories.exams)
            inputs = monitored(matrix).with_columns(eligible["subject_id"])

        scores = []
        for outcome, subjects, wanted in zip(self.outcomes, assessed, is_eligible, strict=True):
            if wanted.any():
                theirs = matrix.rows(wanted.filter(has_features).to_numpy())
                scored = self._scored(outcome, subjects.filter(wanted), theirs)
                subjects = subjects.join(scored, on="patient_id", how="left")
                subjects = subjects.with_columns(flags=eligibility.joined("caution", "flags"))
            else:
                subjects = subjects.with_columns(probability=None)
            scores.append(score_rows(subjects, outcome, self.card))
        return Results(pl.concat(scores), counts=_count_problems(coded), inputs=inputs)

    def _assessed(
        self, patients: pl.DataFrame, found: pl.DataFrame, outcome: Outcome
    ) -> pl.DataFrame:
        """The patients in their order, with any `reason` for no score and any `caution`."""
        of_the_model: pl.Expr
        if outcome.name in self.card.starters:
            of_the_model = eligibility.not_for_the_starter()
        elif outcome.name in self.predictors:
            of_the_model = eligibility.not_learned(self.predictors[outcome.name].state)
        else:
            of_the_model = UNTRAINED
        whole_record = self.state.hyperparameters.whole_record
        own = found.filter(outcome=outcome.name).drop("outcome")
        return patients.join(own, on="patient_id", how="left", maintain_order="left").with_columns(
            reason=eligibility.reason_for_no_score(whole_record, of_the_model)
        )

    def _scored(
        self, outcome: Outcome, patients: pl.DataFrame, matrix: FeatureMatrix
    ) -> pl.DataFrame:
        """Each `patient_id` with its `probability`, `flags` and `reasons`."""
        if self.state.starter and outcome.name in self.card.starters:
            years = self.card.options.horizon_years
            return starter_scores(self.state.starter, patients, matrix, years)
        predictor = self.predictors[outcome.name]
        inputs = predictor.inputs(matrix)
        scored = patients.select(
            "patient_id",
            probability=predictor.probabilities(inputs),
            flags=eligibility.own_flags(predictor.state, matrix),
        )
        return scored.join(self.reasons[outcome.name](patients, matrix, inputs), on="patient_id")


def _count_problems(coded: CodedLines) -> dict[str, int]:
    """How many codes could not be mapped, by the reason."""
    problems = coded.by_line("problem", where=pl.col("problem").is_not_null())
    return dict(problems["problem"].value_counts().rows())
