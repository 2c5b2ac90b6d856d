import pytest
from fhir_files import (
    DAY,
    ICD10,
    RXNORM,
    attachment,
    claim,
    coded,
    condition,
    document,
    encounter,
    medication,
    observation,
    order,
    ref,
    report,
    statement,
    status,
)

STROKE = coded(ICD10, "I63.9")


def within(kind):
    return {"encounter": ref("#e"), "contained": [encounter("other", "HH"), encounter("e", kind)]}


@pytest.mark.parametrize(
    ("make", "table"),
    [(condition, "conditions"), (observation, "observations"), (order, "medications")],
)
def test_each_resource_takes_the_setting_of_the_encounter_that_it_contains(read, make, table):
    got = read(
        make("a", **within("IMP")),
        make("b", **within("AMB")),
        make("holds-none", encounter=ref("#e")),
    )
    assert got.rows(table, "setting") == [("inpatient",), ("outpatient",), (None,)]


def test_a_contained_encounter_dates_what_has_no_date(read):
    got = read(
        condition("c", onsetDateTime=None, **within("IMP")),
        observation("o", effectiveDateTime=None, **within("IMP")),
    )
    assert got.rows("conditions", "condition_date") == [("2019-07-08",)]
    assert got.rows("observations", "observation_date") == [("2019-07-08",)]
    assert not got.remarks


@pytest.mark.parametrize(
    ("verification", "codes"),
    [("confirmed", ["I63.9"]), ("refuted", None), ("entered-in-error", None)],
)
def test_a_claim_takes_its_contained_diagnosis_and_stay(read, verification, codes):
    stroke = condition("d", code=STROKE, verificationStatus=status(verification))
    stay = claim(
        "c",
        contained=[stroke, encounter("e", "IMP")],
        diagnosis=[{"sequence": 1, "diagnosisReference": ref("#d")}],
        item=[{"encounter": [ref("#e")]}],
    )
    assert read(stay).rows("claims", "setting diagnosis_codes") == [("inpatient", codes)]


def test_two_contained_encounters_with_one_id_are_not_one_visit(read):
    text = attachment("Smokes.")
    visit = {"context": {"encounter": [ref("#e")]}, "contained": [encounter("e", "AMB")]}
    got = read(
        document("d", text, **visit),
        report("r", presentedForm=[text], effectiveDateTime="2021-01-01", **within("AMB")),
    )
    assert got.rows("notes", "note_date") == [(DAY,), ("2021-01-01",)]


def test_a_statement_repeats_an_order_only_if_they_contain_the_same_drug(read):
    by_reference = {"medicationCodeableConcept": None, "medicationReference": ref("#m")}
    insulin = medication("m", code=coded(RXNORM, "5856"))
    got = read(
        order("o", contained=[medication("m"), encounter("e", "AMB")], **by_reference),
        statement("same", contained=[medication("m")], **by_reference),
        statement("other", contained=[insulin], **by_reference),
    )
    assert got.rows("medications", "code") == [("6809",), ("5856",)]
