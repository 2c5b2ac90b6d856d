"""Who is under observation, and whether an outcome is known. Figures are on synthetic patients."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import TODAY, hospital, tables, whole

from scoring.contract.version import TrainingOptions
from scoring.demo import Habit
from scoring.demo.habits import HABITS
from scoring.demo.hospital import generate
from scoring.demo.people import true_risk
from scoring.models import MODELS
from scoring.models.claims.cohort.population import Population
from scoring.models.exams.cohort.exams import followed_exams
from scoring.patient.ages import AgeRange, age_reason
from scoring.patient.follow_up import follow
from scoring.patient.incidence import count_onsets
from scoring.patient.observation import Observation, contacts_in
from scoring.patient.span import Span, days_still_filling

START = date(2020, 1, 1)


def days(*numbers):
    return pl.Series([START + timedelta(int(number)) for number in np.concatenate(numbers)])


def observation_of(records, span):
    contacts = contacts_in(records["claims"], records["visits"])
    return Observation.of(records["patients"], records["coverage"], contacts, span)


@pytest.mark.parametrize(
    "strays",
    [
        [],
        [1730],
        [-43_000],
        [-43_829] * 600,
        [-9000, -400, 1200, 1500, 1501],
        range(1100, 2000, 20),
    ],
)
def test_stray_dates_do_not_move_the_span(strays):
    found = Span.of(days(np.arange(1000).repeat(5), list(strays)))
    assert found == Span(START, START + timedelta(999))


def test_a_thin_end_is_in_the_span_to_its_last_day():
    found = Span.of(days(np.arange(560).repeat(40), np.arange(560, 620).repeat(5)))
    assert found.last == START + timedelta(619)


def test_a_cohorts_waves_are_all_in_its_span():
    assert Span.of(days([0] * 300, [2200] * 200, [4400] * 40)).last == START + timedelta(4400)


@pytest.mark.parametrize(("last_shares", "lag"), [([1, 1, 1], 0), ([0.9, 0.6, 0.2], 56)])
def test_the_claims_lag_is_the_thin_end_of_the_claims(last_shares, lag):
    daily = (20 * np.r_[np.ones(30), last_shares]).astype(int).repeat(28)
    claims = days(np.arange(len(daily)).repeat(daily))
    assert days_still_filling(claims, Span.of(claims)) == lag


def test_one_stray_claim_changes_no_index_date_look_back_or_label():
    records = whole(hospital(1500, seed=0).records)
    claims = records["claims"]
    dead = records["patients"].drop_nulls("death_date")["patient_id"].implode()
    two = claims.filter(pl.col("patient_id").is_in(dead), status="paid").head(2)
    stray_days = pl.Series([date(1900, 1, 1), TODAY + timedelta(730)])
    strays = two.with_columns(start_date=stray_days, end_date=stray_days)

    def taken(claims):
        study = Population.of(records | {"claims": claims}, TrainingOptions(horizon_years=5))
        examples = study.examples(
            study.outcomes[0], study.timeline.training_years(), 5, np.random.default_rng(0)
        )
        return study.timeline.enrolment(), study.timeline.look_back_days(), examples.rows()

    assert taken(pl.concat([claims, strays])) == taken(claims)


def test_a_mistyped_birth_date_admits_no_child():
    ages = pl.DataFrame({"patient_id": range(501), "age": [3.2, *np.linspace(20.3, 80.7, 500)]})
    found = AgeRange.of(ages)
    assert (found.youngest, found.oldest) == (22, 79)
    reasons = pl.DataFrame({"age": [3.0, 17.0, 18.0, 89.0, 90.0]}).select(age_reason(found))
    assert reasons.to_series().is_null().to_list() == [False, False, True, True, False]


@given(st.lists(st.integers(1, 1500), max_size=4), st.integers(1, 1095), st.booleans())
def test_a_patient_lost_by_some_day_is_lost_though_they_fall_ill_on_it(visits, onset, covered):
    """The onset is itself a record, and must not be what keeps the patient under observation."""
    patients = pl.DataFrame({"patient_id": ["p", "stays"]}).with_columns(death_date=date.max)
    coverage = patients.select(
        "patient_id", start_date=START, end_date=days([sum(visits[:1]), 2000])
    ).tail(1 + covered)
    # These set the reach of a contact, which one patient's records do not move.
    crowd = pl.DataFrame({"patient_id": "crowd", "day": days(np.arange(2000))})

    def observe(own):
        contacts = pl.concat([crowd, pl.DataFrame({"patient_id": "p", "day": days([0], own)})])
        return Observation.of(patients, coverage, contacts, Span(START, START + timedelta(2000)))

    examples = patients.with_columns(index_date=START, due=days([1095] * 2), weight=1.0)
    ill = examples.with_columns(onset=pl.when(patient_id="p").then(START + timedelta(onset)))
    earlier = [day for day in visits if day < onset]
    lost_on = observe(earlier).until(examples, "index_date")[0]
    known = "p" in follow(ill, observe([*visits, onset]), death_competes=False)["patient_id"]
    if abs((lost_on - START).days - onset) > 1:
        assert known == (lost_on > START + timedelta(onset))


@pytest.mark.parametrize("padding", [0, 30])
def test_periods_that_end_with_the_last_record_are_no_enrolment(padding):
    records = whole(next(generate(500, 0, TODAY, [Habit.OBSERVED_TO_LAST_EVENT])).records)
    padded = records["coverage"].with_columns(pl.col("end_date") + timedelta(padding))
    span = Span.of(records["claims"]["start_date"])

    found = observation_of(records | {"coverage": padded}, span)
    without = observation_of(records | {"coverage": padded.clear()}, span)
    assert sorted(found.periods.rows()) == sorted(without.periods.rows())
    assert "ends with each patient's last record" in found.basis
    enrolled = observation_of(whole(hospital(500, seed=0).records), span)
    assert enrolled.basis.startswith("Patients are followed while covered")


def test_a_covered_patient_with_no_code_is_known_to_be_well():
    records = tables(
        patients="patient_id \n coded \n quiet \n left \n coded after leaving \n ill",
        coverage="""
        patient_id          | start_date | end_date
        coded               | 2009-01-01 |
        quiet               | 2009-01-01 |
        left                | 2009-01-01 | 2011-12-31
        coded after leaving | 2009-01-01 | 2011-12-31
        ill                 | 2009-01-01 |
        """,
        claims="""
        patient_id          | start_date | diagnosis_codes
        ill                 | 2009-01-01 | E119
        coded               | 2011-01-01 | E119
        coded after leaving | 2012-06-01 | E119
        ill                 | 2014-01-01 | E119
        """,
    )
    visits = records["patients"].select("patient_id", visit_date=date(2010, 1, 1))
    followed = followed_exams(whole(records | {"visits": visits}), TrainingOptions())
    examples = followed.onsets["diabetes"].examples(3).join(followed.exams, on="row")
    assert sorted(examples["patient_id", "label", "weight"].rows()) == [
        ("coded", True, 1),
        ("quiet", False, 3),
    ]


def test_an_early_onset_counts_as_far_as_the_well_come_back():
    """A tenth are ill by year one. Those seen then and those seen at year three are others."""

    def rate(the_well_come_back):
        rows = []
        for number in range(200):
            rows.append((str(number), date(2010, 1, 1), False))
            if number < 100:
                rows.append((str(number), date(2011, 1, 1), number < 10))
            if number >= 100 or (the_well_come_back and number >= 10):
                rows.append((str(number), date(2013, 1, 1), number % 100 < 30))
        visits = pl.DataFrame(rows, ["patient_id", "visit_date", "diabetes"], orient="row")
        records = whole({"patients": visits[["patient_id"]].unique(), "visits": visits})
        found = followed_exams(records, TrainingOptions()).onsets["diabetes"].examples(3)
        return np.average(found["label"], weights=found["weight"])

    assert (rate(False), rate(True)) == pytest.approx((0.3, 0.3))


def test_person_years_worked_by_hand():
    at_risk = pl.DataFrame({"patient_id": list("abc"), "since": days([0, 0, 0])})
    onsets = pl.Series([START + timedelta(100), None, START + timedelta(500)])
    periods = pl.DataFrame(
        {"patient_id": list("abbc"), "start_date": days([-9, 0, 300, 0])}
    ).with_columns(end_date=days([900, 200, 400, 400]))
    found = count_onsets(at_risk.with_columns(onset=onsets), periods)
    assert (found.cases, found.person_years) == pytest.approx((1, (100 + 300 + 400) / 365.25))


@pytest.mark.parametrize(
    ("name", "habits"),
    [
        ("exams", [Habit.RECORDED_ONCE]),
        ("exams", [Habit.EXAMS_OF_THE_ILL]),
        ("exams", [Habit.OBSERVED_TO_LAST_EVENT, Habit.STRAY_DATES]),
        ("claims", list(HABITS)),
    ],
)
@pytest.mark.slow
def test_mean_risk_is_near_the_truth_whatever_the_hospitals_habits(name, habits):
    [part] = generate(20_000, 0, TODAY, habits)
    records, model = whole(part.records), MODELS[name]
    scores = model.load(model.train(records, TrainingOptions()))(records).scores
    for outcome in model.outcome_names:
        scored = scores.filter(outcome=outcome).drop_nulls("probability")
        well = scored.join(part.people, "patient_id").filter(
            pl.col(f"{outcome}_on") > pl.col("index_date")
        )
        true = well.select(true_risk(outcome, pl.col("index_date"), 3).mean()).item()
        assert well["probability"].mean() == pytest.approx(true, rel=0.15)
