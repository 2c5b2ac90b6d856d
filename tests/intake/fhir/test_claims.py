import pytest
from fhir_files import DAY, ICD10, SNOMED, claim, coded, condition, encounter, ref, status


def paid(category, amount):
    return {"category": status(category), "amount": {"value": amount}}


def diagnosis(sequence, *code):
    return {"sequence": sequence, "diagnosisCodeableConcept": coded(*code)}


IN_HOSPITAL = {"locationCodeableConcept": status("21")}


@pytest.mark.parametrize(
    ("elements", "setting"),
    [
        ({"type": status("pharmacy")}, "pharmacy"),
        ({"type": status("institutional"), "subType": status("inpatient")}, "inpatient"),
        (
            {"supportingInfo": [{"category": status("typeofbill"), "code": status("0131")}]},
            "outpatient",
        ),
        ({"item": [IN_HOSPITAL]}, "inpatient"),
        ({"item": [IN_HOSPITAL | {"encounter": [ref("Encounter/e")]}]}, "outpatient"),
        ({"type": status("professional")}, "outpatient"),
        ({"type": status("vision")}, "other"),
    ],
)
def test_a_claims_setting(read, elements, setting):
    assert read(claim("c", **elements), encounter("e", "EMER")).rows("claims", "setting") == [
        (setting,)
    ]


def test_lines_have_their_diagnoses_drugs_and_payments(read):
    items = [
        {
            "adjudication": [paid("submitted", 900), paid("benefit", 70)],
            "servicedDate": "2020-03-01",
        },
        {
            "diagnosisSequence": [2],
            "productOrService": coded("http://hl7.org/fhir/sid/ndc", "00071015523"),
            "adjudication": [paid("paidtoprovider", 20), paid("paidtopatient", 10)],
        },
    ]
    referred = {"sequence": 3, "diagnosisReference": ref("Condition/d")}
    diagnoses = [diagnosis(1, ICD10, "I63.9"), diagnosis(2, ICD10, "I10"), referred]
    got = read(
        claim("c", item=items, diagnosis=diagnoses, payment={"amount": {"value": 100}}),
        condition("d", code=coded(SNOMED, "44054006")),
    )
    assert got.rows("claims", "line_number start_date paid_amount diagnosis_codes drug_codes") == [
        (1, "2020-03-01", 70, ["I63.9"], None),
        (2, "2020-03-01", None, ["44054006"], None),
        (3, DAY, 30, ["I10"], ["00071015523"]),
    ]


def test_a_stay_keeps_its_length_and_its_whole_payment(read):
    stay = claim(
        "c",
        subType=status("inpatient"),
        billablePeriod={"start": "2020-03-01", "end": "2020-03-09"},
        item=[{"servicedDate": "2020-03-02", "adjudication": [paid("benefit", 5)]}] * 2,
        total=[paid("benefit", 9000)],
    )
    assert read(stay).rows("claims", "start_date end_date paid_amount") == [
        ("2020-03-01", "2020-03-09", 9000),
        ("2020-03-01", "2020-03-09", None),
    ]


def test_a_claims_status(read):
    got = read(
        claim("a", status="cancelled"),
        claim("b", payment={"type": status("denied")}),
        claim("c", use="preauthorization"),
        claim("d", status="entered-in-error"),
    )
    assert got.rows("claims", "status") == [("reversed",), ("denied",)]
