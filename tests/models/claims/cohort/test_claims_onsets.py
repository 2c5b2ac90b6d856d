from datetime import date

import polars as pl
import pytest
from support import tables

from scoring.contract.version import TrainingOptions
from scoring.models.claims import STROKE
from scoring.models.claims.cohort.enrolment import Enrolment, enrolled
from scoring.models.claims.cohort.onsets import at_risk, labelled, onset_dates
from scoring.models.claims.features.lines import ENDED
from scoring.patient.observation import Observation, contacts_in
from scoring.patient.span import Span

YEAR_2010 = Enrolment(date(2010, 1, 1), date(2010, 12, 31))


def followed_for_two_years(records, claims):
    lines = claims.with_columns(ended=ENDED)
    patients = records["patients"]
    span = Span(date(2009, 1, 1), date(2012, 12, 31))
    # Others who come every day, so that a contact reaches a year.
    crowd = pl.select(patient_id=pl.lit("crowd"), day=pl.date_range(span.first, span.last))
    crowds = [crowd.with_columns(patient_id=pl.lit(str(number))) for number in range(5)]
    contacts = pl.concat([contacts_in(lines, records["visits"]), *crowds])
    observation = Observation.of(patients, records["coverage"], contacts, span)
    onsets = onset_dates(records | {"claims": claims}, STROKE, TrainingOptions())
    eligible = at_risk(enrolled(lines.rename({"ended": "day"}), YEAR_2010), patients, onsets)
    return labelled(eligible, observation, 2)


def test_who_is_followed_and_what_counts_as_a_stroke():
    records = tables(
        patients="""
        patient_id | death_date
        stroke     |
        stroke 10  |
        well       |
        too late   |
        outpatient |
        died       | 2011-01-01
        left       |
        gap        |
        same day   |
        earlier    |
        no cover   |
        """,
        coverage="""
        patient_id | start_date | end_date
        stroke     | 2010-01-01 | 2011-06-30
        stroke 10  | 2010-01-01 |
        well       | 2010-01-01 | 2010-12-31
        well       | 2010-03-01 | 2010-04-01
        well       | 2011-01-01 |
        too late   | 2010-01-01 |
        outpatient | 2010-01-01 |
        died       | 2010-01-01 | 2011-01-01
        left       | 2010-01-01 | 2011-12-31
        gap        | 2010-01-01 | 2011-12-31
        gap        | 2012-03-01 |
        same day   | 2010-01-01 |
        earlier    | 2009-01-01 |
        """,
        claims="""
        patient_id | start_date | setting    | diagnosis_codes
        stroke     | 2011-03-01 | inpatient  | 434.91
        stroke 10  | 2011-03-01 | inpatient  | I63.50
        too late   | 2012-12-31 | inpatient  | I639
        outpatient | 2011-03-01 | outpatient | I639
        same day   | 2010-06-01 | inpatient  | I639
        earlier    | 2009-06-01 | outpatient | 4380
        no cover   | 2011-06-01 | outpatient |
        """,
    )
    visits = records["patients"].select(
        "patient_id", start_date=date(2010, 6, 1), status=pl.lit("paid")
    )
    claims = pl.concat([records["claims"], visits], how="diagonal")
    found = followed_for_two_years(records, claims)
    assert {
        p: (label, weight) for p, label, weight in found["patient_id", "label", "weight"].rows()
    } == {
        "stroke": (True, 1),
        "stroke 10": (True, 1),
        "died": (False, 1),
        **dict.fromkeys(("well", "too late", "outpatient", "no cover"), (False, 1.5)),
    }


def test_without_coverage_a_stroke_is_no_more_visible_than_a_quiet_year():
    records = tables(
        patients="patient_id \n seen \n after a silence \n quiet \n regular",
        claims="""
        patient_id      | start_date | setting    | diagnosis_codes
        seen            | 2010-06-01 | outpatient |
        seen            | 2011-01-01 | inpatient  | I639
        after a silence | 2010-06-01 | outpatient |
        after a silence | 2012-01-01 | inpatient  | I639
        quiet           | 2010-06-01 | outpatient |
        regular         | 2010-06-01 | outpatient |
        regular         | 2011-06-01 | outpatient |
        regular         | 2012-12-31 | outpatient |
        """,
    )
    found = followed_for_two_years(records, records["claims"])
    assert found["patient_id", "label"].rows() == [("regular", False), ("seen", True)]
    assert found["weight"].to_list() == pytest.approx([3, 1])
