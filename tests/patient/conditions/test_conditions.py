"""Who has a condition. Each patient is named after their case."""

from datetime import date

import polars as pl
import pytest
from pydantic import ValidationError
from support import tables

from scoring.contract.conditions import ConditionRule, built_in_conditions
from scoring.contract.outcomes import Outcome
from scoring.contract.version import TrainingOptions
from scoring.contract.vocabulary.code_sets import CodeSets, code_set
from scoring.models.claims import STROKE
from scoring.models.exams import DIABETES, HYPERTENSION
from scoring.patient.conditions import conditions_of, eligibility_of, onsets_of

RECORDS = tables(
    claims="""
    patient_id     | start_date | setting    | status   | diagnosis_codes | drug_system | drug_codes
    lone           | 2020-01-01 | outpatient |          | E11.9           |     |
    lone           | 2020-12-30 | outpatient |          | J06.9           |     |
    lone           | 2024-01-01 | pharmacy   |          |                 | atc | N02BE01
    one day        | 2020-01-01 | outpatient |          | E11.9 E11.65    |     |
    one day        | 2020-01-01 | outpatient |          | E11.9           |     |
    two days       | 2016-01-01 | outpatient |          | 250.00          |     |
    two days       | 2020-01-01 | outpatient | denied   | E11.9           |     |
    stay           | 2020-01-01 | inpatient  |          | E11.9           |     |
    reversed       | 2020-01-01 | inpatient  | reversed | E11.9           |     |
    lapsed         | 2016-01-01 | outpatient | denied   | E11.9           |     |
    lapsed         | 2016-12-31 | outpatient |          | J06.9           |     |
    lapsed by lab  | 2016-01-01 | outpatient |          | E11.9           |     |
    kept by a drug | 2016-01-01 | outpatient |          | E11.9           |     |
    kept by a drug | 2020-01-01 | outpatient |          | J06.9           | atc | A10BA02
    ruled out      | 2020-01-01 | outpatient |          | E11.9           |     |
    metformin      | 2020-01-01 | pharmacy   |          |                 | atc | A10BA02
    metformin      | 2020-02-01 | pharmacy   |          |                 | atc | A10BA02
    in hospital    | 2020-01-01 | inpatient  |          |                 | atc | A10AB01
    one fill       | 2020-01-01 | pharmacy   |          |                 | atc | C09AA03
    two fills      | 2020-01-01 | pharmacy   |          |                 | atc | C09AA03
    two fills      | 2020-02-01 | pharmacy   |          |                 | atc | C09AA03
    old stroke     | 2010-01-01 | outpatient |          | 434.91          |     |
    old stroke     | 2020-01-01 | outpatient |          | J06.9           |     |
    history code   | 2020-01-01 | outpatient |          | Z86.73          |     |
    tia            | 2020-01-01 | outpatient |          | G45.9           |     |
    hospice        | 2020-01-01 | outpatient |          | Z51.5           |     |
    recovered      | 2016-01-01 | inpatient  |          | Z51.5           |     |
    recovered      | 2020-01-01 | outpatient |          | J06.9           |     |
    """,
    conditions="""
    patient_id     | condition_date | code_system | code      | status    | setting
    listed         | 2020-01-01     | snomed      | 111552007 |           | outpatient
    resolved       | 2020-01-01     | icd10cm     | I10       | resolved  |
    suspected      | 2016-01-01     | icd10cm     | E11.9     | suspected |
    suspected      | 2020-01-01     | icd10cm     | J06.9     |           |
    refuted        | 2020-01-01     | icd10cm     | E11.9     | refuted   |
    ruled out      | 2020-02-01     | icd10cm     | E11.9     | refuted   |
    past tia       | 2020-01-01     | SCT         | 161511000 |           |
    left hospice   | 2020-01-01     | snomed      | 170935008 | resolved  |
    no code        | 2020-01-01     |             |           |           |
    """,
    medications="""
    patient_id    | start_date | end_date   | setting    | name
    glipizide     | 2020-01-01 |            |            | Glipizide 5 MG Oral Tablet
    sliding scale | 2020-01-01 | 2020-01-04 |            | Insulin lispro
    long stay     | 2020-01-01 | 2020-01-20 | inpatient  | Insulin
    long stay     | 2020-03-01 |            | emergency  | Insulin
    two drugs     | 2020-01-01 |            | outpatient | lisinopril
    two drugs     | 2020-01-01 |            |            | amlodipine
    long course   | 2020-01-01 | 2021-01-01 | inpatient  | lisinopril
    """,
    visits="""
    patient_id | visit_date | hypertension
    flagged    | 2020-01-01 | true
    flagged    | 2021-01-01 | false
    unflagged  | 2020-01-01 | false
    """,
    observations="patient_id | observation_date \n lapsed by lab | 2020-01-01",
    statements="""
    patient_id   | note_id | note_date  | factor   | value  | text
    noted        | n1      | 2020-01-01 | diabetes |        |
    noted stroke | n2      | 2020-01-01 | cvd      | stroke | CVA
    noted tia    | n3      | 2020-01-01 | cvd      | stroke | transient ischemic attack
    """,
)
STATUSES = {
    "lone": ("diabetes", "suspected"),
    "one day": ("diabetes", "suspected"),
    "two days": ("diabetes", "established"),
    "stay": ("diabetes", "established"),
    "kept by a drug": ("diabetes", "suspected"),
    "two fills": ("hypertension", "suspected"),
    "old stroke": ("cerebrovascular", "suspected"),
    "history code": ("cerebrovascular", "suspected"),
    "tia": ("tia", "suspected"),
    "hospice": ("palliative_care", "suspected"),
    "listed": ("diabetes", "established"),
    "resolved": ("hypertension", "established"),
    "suspected": ("diabetes", "suspected"),
    "past tia": ("tia", "established"),
    "glipizide": ("diabetes", "established"),
    "two drugs": ("hypertension", "suspected"),
    "long course": ("hypertension", "suspected"),
    "flagged": ("hypertension", "established"),
    "noted": ("diabetes", "suspected"),
    "noted stroke": ("cerebrovascular", "suspected"),
    "noted tia": ("tia", "suspected"),
}


def found(records=RECORDS, **rule):
    conditions = list(built_in_conditions(CodeSets()).values())
    return conditions_of(records, conditions, ConditionRule(**rule)).sort("patient_id")


def statuses(**rule):
    rows = found(**rule)["patient_id", "condition", "status"].rows()
    return {patient: (condition, status) for patient, condition, status in rows}


def test_who_has_a_condition():
    assert statuses() == STATUSES


def test_the_order_of_the_rows_decides_nothing():
    assert found({name: rows.reverse() for name, rows in RECORDS.items()}).equals(found())


def test_a_condition_gives_its_evidence_and_sources():
    row = found().row(by_predicate=pl.col("patient_id") == "kept by a drug", named=True)
    assert row["since"] == date(2016, 1, 1)
    assert row["evidence"] == "code E119 on 2016-01-01; metformin prescribed on 2020-01-01"
    assert {name for name in row if name.startswith("in_") and row[name]} == {
        "in_claims",
        "in_drugs",
    }


@pytest.mark.parametrize(
    ("rule", "changes"),
    [
        ({"code_days": 3}, {"two days": ("diabetes", "suspected")}),
        ({"lapse_days": 364}, {"lone": None}),
        ({"encounter_diagnoses": True}, {"listed": ("diabetes", "suspected")}),
        (
            {"suspected_by": ["code", "suspected_entry", "repeated_drugs"]},
            dict.fromkeys(["noted", "noted stroke", "noted tia"]),
        ),
    ],
)
def test_a_site_can_change_the_rule(rule, changes):
    assert statuses(**rule) == {name: has for name, has in (STATUSES | changes).items() if has}


def test_an_unknown_kind_of_evidence_is_refused():
    with pytest.raises(ValidationError, match="problem_list"):
        ConditionRule(established_by=["problem list"])


def test_who_is_barred_and_who_is_flagged():
    rows = eligibility_of(RECORDS, [DIABETES, HYPERTENSION, STROKE], TrainingOptions())
    barred = dict(rows.drop_nulls("barred")["patient_id", "barred"].rows())
    assert set(barred) == set(STATUSES) - {"tia", "past tia", "noted tia", "hospice"}
    assert {
        "listed": "already diagnosed (SNOMED 111552007 on the problem list since 2020-01-01)",
        "glipizide": "already diagnosed (sulfonylurea since 2020-01-01)",
        "lone": "already suspected (code E119 on 2020-01-01)",
        "history code": "earlier cerebrovascular disease (Z8673)",
        "noted stroke": "earlier cerebrovascular disease (stated in note n2 of 2020-01-01)",
    }.items() <= barred.items()

    flagged = rows.filter(pl.col("barred").is_null()).drop_nulls("caution")
    assert dict(flagged["patient_id", "caution"].rows()) == {
        **dict.fromkeys(["lapsed", "lapsed by lab"], "unconfirmed code E119 on 2016-01-01"),
        **dict.fromkeys(["tia", "past tia", "noted tia"], "history of stroke or TIA"),
        "metformin": "metformin prescribed on 2020-01-01, with no diagnosis",
        "one fill": "ACE inhibitor prescribed on 2020-01-01, with no diagnosis",
    }


def test_any_code_set_is_a_condition():
    colds = Outcome("cold", "Cold", "a cold", code_set("460", "J06"), cut_points="site")
    rows = eligibility_of(RECORDS, [colds], TrainingOptions()).drop_nulls("barred")
    expected = {"lone", "lapsed", "kept by a drug", "old stroke", "recovered", "suspected"}
    assert set(rows["patient_id"]) == expected


@pytest.mark.parametrize(("confirmed", "lapsed_onset"), [(True, None), (False, date(2019, 1, 1))])
def test_a_lapsed_code_is_an_onset_only_where_diseases_are_coded_once(confirmed, lapsed_onset):
    records = tables(
        claims=f"""
        patient_id | start_date | diagnosis_codes
        ill        | 2019-01-01 | E119
        ill        | 2021-01-01 | {"E119" if confirmed else "J069"}
        lapsed     | 2019-01-01 | E119
        lapsed     | 2021-01-01 | J069
        left       | 2019-01-01 | E119
        """,
        statements="patient_id | note_id | note_date | factor \n noted | n | 2019-01-01 | diabetes",
    )
    onsets = onsets_of(records, [DIABETES], TrainingOptions())
    assert set(onsets["barred_from"]) == {date(2019, 1, 1)}
    assert dict(onsets["patient_id", "onset"].rows()) == {
        **dict.fromkeys(["ill", "left"], date(2019, 1, 1)),
        "lapsed": lapsed_onset,
        "noted": None,
    }


def test_old_disease_that_was_coded_again_does_not_hide_that_new_disease_is_not():
    old = "".join(f"\n{n} | {year}-01-01 | E119" for n in range(200) for year in (2010, 2015))
    new = "".join(f"\nnew {n} | 2016-01-01 | E119\nnew {n} | 2018-01-01 | J069" for n in range(40))
    records = tables(claims=f"patient_id | start_date | diagnosis_codes{old}{new}")
    assert onsets_of(records, [DIABETES], TrainingOptions())["onset"].count() == 240


def test_a_diagnosis_is_dated_from_the_treatment_that_went_just_before_it():
    records = tables(
        medications="""
        patient_id | start_date | end_date   | name
        soon       | 2020-01-01 | 2021-01-01 | lisinopril
        late       | 2015-01-01 | 2016-01-01 | metoprolol
        never      | 2020-01-01 | 2021-01-01 | metoprolol
        """,
        conditions="""
        patient_id | condition_date | code
        soon       | 2021-01-01     | I10
        late       | 2021-01-01     | I10
        """,
    )
    onsets = onsets_of(records, [HYPERTENSION], TrainingOptions())
    assert dict(onsets["patient_id", "onset"].rows()) == {
        "soon": date(2020, 1, 1),
        "late": date(2021, 1, 1),
        "never": None,
    }
