"""Fitting on a dataset: the features, the networks, calibration, cut points and the explainer."""

import numpy as np

from scoring.evaluation.calibration import Calibration
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.dataset import Dataset
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.definitions import CLAIMS_IN_A_YEAR, diagnoses_and_drugs
from scoring.models.claims.features.icd_conversion import describe
from scoring.models.claims.fitting.cut_points import ValidationRisks, resolve_cut_points
from scoring.models.claims.fitting.ensemble import train_ensemble
from scoring.models.claims.fitting.explainer import fit_explainer
from scoring.models.claims.fitting.ranges import winsorized
from scoring.models.claims.fitting.selection import common_families, common_features
from scoring.models.claims.predictor import Predictor
from scoring.models.claims.state import State
from scoring.patient.ages import AgeRange


def fit(population: Population, training: Dataset, hyperparameters: Hyperparameters) -> Predictor:
    """The dataset holds training patients alone, in the training folds."""
    ages = AgeRange.of(training.examples)
    plain = winsorized(common_features(training), training.patient_numbers(), ages)
    inputs = plain.with_logarithms() if hyperparameters.logarithms else plain
    features = min(hyperparameters.features, len(inputs.features))
    hyperparameters = hyperparameters.model_copy(update={"features": features})

    network, logits = train_ensemble(inputs.values, training.examples, hyperparameters)
    inputs = inputs.select([inputs.features[column] for column in network.drop_unused_columns()])

    has_logit = ~np.isnan(logits)
    logits = logits[has_logit]
    validation = training.examples.filter(has_logit)
    calibration = Calibration.fit(
        logits, validation["label"].to_numpy(), validation["weight"].to_numpy()
    )
    risks = ValidationRisks.of(validation, calibration(logits))

    state = State(
        hyperparameters=hyperparameters,
        maps=population.maps,
        look_back_days=training.look_back_days,
        features=inputs.features,
        words=[(concept, describe(concept)) for concept in diagnoses_and_drugs(inputs.features)],
        families=common_families(training),
        ages=ages,
        most_claims_a_year=plain.column(CLAIMS_IN_A_YEAR).max(),
        logits=(logits.min(), logits.max()),
        calibration=calibration,
        explainer=fit_explainer(inputs, network, calibration),
        operating_points=risks.operating_points(),
        cut_points=resolve_cut_points(population.options.chosen_cut_points(STROKE), risks),
    )
    return Predictor(state, network)
