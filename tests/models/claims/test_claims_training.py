from datetime import date

import pytest
from support import hospital, whole

from scoring.contract.version import TrainingOptions
from scoring.models import MODELS
from scoring.models.claims.cohort.enrolment import Enrolment
from scoring.models.claims.cohort.population import Population
from scoring.models.claims.features.definitions import Utilization


@pytest.fixture(scope="module")
def records():
    return whole(hospital(5000, seed=0).records)


def test_the_enrolment_allows_for_claims_still_to_come(records):
    population = Population.of(records, TrainingOptions(horizon_years=5, claims_lag_days=91))
    assert population.timeline.enrolment() == Enrolment(date(2019, 4, 1), date(2020, 3, 31))
    days_of_claims = (date(2020, 3, 31) - population.timeline.span.first).days + 1
    assert population.timeline.look_back_days() == days_of_claims


def test_the_papers_method_is_one_network_on_plain_outpatient_features(records):
    options = TrainingOptions(method="paper", cut_points={"stroke": "paper"})
    artifact = MODELS["claims"].train(records, options)
    predictor = MODELS["claims"].load(artifact).predictors["stroke"]
    [member] = predictor.network.members

    assert [layer.out_features for layer in member.layers[::2]] == [300, 300, 300, 1]
    settings = {one.setting for one in predictor.state.features if isinstance(one, Utilization)}
    assert "outpatient" in settings
    assert "inpatient" not in settings
    assert predictor.state.cut_points == (0.001, 0.004, 0.013, 0.039)
    assert artifact.card.metrics["stroke"].auroc.low > 0.6
