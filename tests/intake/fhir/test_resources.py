from zoneinfo import ZoneInfo

import pytest
from fhir_files import (
    DAY,
    ICD10,
    LOINC,
    RXNORM,
    SNOMED,
    attachment,
    bundle,
    coded,
    condition,
    document,
    encounter,
    medication,
    observation,
    order,
    patient,
    pressures,
    quantity,
    ref,
    report,
    resource,
    statement,
    status,
)

MRN = {"system": "urn:oid:1.2.3", "value": "A 7"}


@pytest.mark.parametrize(
    "subject",
    [
        ref("Patient/p"),
        ref("urn:uuid:5c1f"),
        ref("https://ehr.example/r4/Patient/p/_history/3"),
        ref("Patient?identifier=urn:oid:1.2.3|A 7"),
        ref("https://ehr.example/r4/Patient?identifier=urn%3Aoid%3A1.2.3%7CA%207"),
        {"identifier": MRN},
    ],
)
def test_each_form_of_reference_finds_the_patient(read, subject):
    entries = [
        {"resource": condition("c", subject=subject)},
        {"fullUrl": "urn:uuid:5c1f", "resource": patient("p", identifier=[MRN])},
    ]
    assert read(bundle(*entries)).rows("conditions", "patient_id") == [("p",)]


def test_a_result_of_a_group_or_a_relative_is_not_the_patients(read):
    got = read(
        observation("a", subject=ref("Group/p")),
        observation("b", focus=[ref("RelatedPerson/mother")]),
        resource("Procedure", "x"),
    )
    assert got.rows("observations", "code") == []
    assert (got.remarks, got.skipped) == ({"NO_PATIENT": 1, "OF_ANOTHER": 1}, {"Procedure": 1})


def test_patients(read):
    birth_sex = {"url": "http://hl7.org/fhir/us/core/us-core-birthsex", "valueCode": "M"}
    got = read(
        patient("a", birthDate="1950", deceasedDateTime="2020-02", gender="unknown"),
        patient("b", deceasedBoolean=True, updated="2021-01-02", extension=[birth_sex]),
        patient("c", deceasedBoolean=True, managingOrganization={"display": "North"}),
    )
    assert got.rows("patients", "birth_date sex death_date clinic") == [
        ("1950-07-01", None, "2020-02-01", None),
        ("1960-05-06", "male", "2021-01-02", None),
        ("1960-05-06", "female", "2025-06-30", "North"),
    ]


@pytest.mark.parametrize(
    ("time", "zone", "day"),
    [
        ("2020-03-04T23:30:00-05:00", None, "2020-03-04"),
        ("2020-03-05T04:30:00.123456789Z", "America/New_York", "2020-03-04"),
        ("2020-03-05", "America/New_York", "2020-03-05"),
        ("2016-12-31T23:59:60Z", None, "2016-12-31"),
        ("2020", None, "2020-01-01"),
    ],
)
def test_a_time_gives_its_day(read, time, zone, day):
    got = read(condition("c", onsetDateTime=time), zone=zone and ZoneInfo(zone))
    assert got.rows("conditions", "condition_date") == [(day,)]


@pytest.mark.parametrize(
    ("verified", "clinical", "expected"),
    [
        ("confirmed", "active", [("active",)]),
        ("confirmed", "remission", [("resolved",)]),
        ("provisional", "active", [("suspected",)]),
        ("refuted", "inactive", [("refuted",)]),
        ("entered-in-error", "active", []),
    ],
)
def test_a_conditions_status(read, verified, clinical, expected):
    one = condition("c", verificationStatus=status(verified), clinicalStatus=status(clinical))
    assert read(one).rows("conditions", "status") == expected


def test_a_condition_has_the_codes_of_its_best_system_and_its_encounters_day(read):
    several = coded("urn:local", "7", SNOMED, "127013003", ICD10, "E11.22", ICD10, "N18.3")
    in_stay = {"encounter": ref("Encounter/e"), "onsetDateTime": None}
    got = read(
        condition("a", code=several, **in_stay),
        condition("b", category=[status("problem-list-item")], **in_stay),
        condition("c", onsetDateTime=None, code=coded("urn:oid:2.16.840.1.113883.6.96", "1")),
        condition("d", code={"text": "sugar"}),
        encounter("e", "IMP"),
    )
    assert got.rows("conditions", "condition_date code_system code setting") == [
        ("2019-07-08", "icd10cm", "E11.22", "inpatient"),
        ("2019-07-08", "icd10cm", "N18.3", "inpatient"),
        ("2019-07-08", "icd10cm", "I10", None),
        ("2025-06-30", "snomed", "1", None),
    ]
    assert got.remarks == {"DATED_BY_US": 1, "NO_CODE": 1}


def test_results_are_stored_as_reported(read):
    def answered(id, code, **value):
        return observation(id, code=code, **{"valueQuantity": None} | value)

    got = read(
        pressures("a", 150, 95),
        answered("b", coded(LOINC, "2085-9"), valueQuantity=quantity(5.0, "mg/dL", comparator="<")),
        answered("c", coded(LOINC, "72166-2"), valueCodeableConcept=coded(SNOMED, "8517006")),
        answered("d", coded("urn:lab", "X"), valueCodeableConcept=coded("urn:a", "1", text="Neg")),
        answered("e", coded("urn:lab", "W", LOINC, "1-8", LOINC, "29463-7"), valueString="180 lb"),
        answered("f", coded(LOINC, "4548-4"), valueQuantity={"value": 0, "unit": "percent"}),
        answered("g", coded(LOINC, "4548-4"), dataAbsentReason=status("unknown")),
        observation("h", status="entered-in-error"),
    )
    assert got.rows("observations", "code_system code value unit") == [
        ("loinc", "8480-6", "150", "mm[Hg]"),
        ("loinc", "8462-4", "95", "mm[Hg]"),
        ("loinc", "2085-9", "<5.0", "mg/dL"),
        ("loinc", "72166-2", "8517006", None),
        ("urn:lab", "X", "Neg", None),
        ("loinc", "29463-7", "180 lb", None),
        ("loinc", "4548-4", "0", "percent"),
    ]
    assert got.remarks == {"NO_VALUE": 1, "VOID": 1}


def test_an_order_takes_the_setting_of_its_encounter_and_a_statement_does_not(read):
    stay = {"resourceType": "Encounter", "id": "stay", "class": {"code": "IMP"}}
    at = ref("Encounter/stay")
    got = read(stay, order("a", encounter=at), statement("b", context=at, effectiveDateTime="2019"))
    assert got.rows("medications", "setting") == [("inpatient",), (None,)]


def test_an_orders_category_says_where_the_drug_is_taken(read):
    at = ref("Encounter/stay")
    got = read(
        encounter("stay", "IMP"),
        order("a", encounter=at, category=[status("community"), status("discharge")]),
        order("b", encounter=at, category=[status("local")]),
        order("c", category=[status("inpatient")]),
    )
    assert got.rows("medications", "setting") == [("outpatient",), ("inpatient",), ("inpatient",)]


@pytest.mark.parametrize(
    ("kind", "types", "setting"),
    [
        ("Discharge", ["Emergency", "Inpatient", "Hospital Encounter"], "inpatient"),
        ("Discharge", ["Emergency", "Hospital Encounter"], "emergency"),
        ("Discharge", ["Hospital Outpatient Surgery"], "outpatient"),
        ("Admission", ["Hospital Encounter"], "inpatient"),
        ("Support OP Encounter", ["Office Visit"], "outpatient"),
        ("Support OP Encounter", ["Refill"], "other"),
        ("ambulatory", ["Inpatient follow-up"], "outpatient"),
        ("Ward 7", [], "other"),
    ],
)
def test_a_servers_own_class_of_encounter_is_read_or_counted(read, kind, types, setting):
    elements = {"class": {"code": "6", "display": kind}, "type": [{"text": one} for one in types]}
    got = read(encounter("e", "", **elements), observation("o", encounter=ref("Encounter/e")))
    assert got.rows("observations", "setting") == [(setting,)]
    assert got.remarks == ({"NO_SETTING": 1} if kind == "Ward 7" else {})


def test_past_history_that_is_taken_in_a_stay_is_no_diagnosis_of_that_stay(read):
    history = {"category": [status("medical-history")], "encounter": ref("Encounter/e")}
    wrong = condition("b", verificationStatus={"text": "Entered in Error"})
    got = read(encounter("e", "IMP"), condition("a", **history), wrong)
    assert got.rows("conditions", "condition_id setting") == [("Condition/a", None)]


def test_a_drug_may_be_referred_to_contained_or_mixed(read):
    def by_reference(id, name, **elements):
        return order(id, medicationCodeableConcept=None, medicationReference=ref(name), **elements)

    parts = [{"itemReference": ref("Medication/m")}, {"itemCodeableConcept": {"text": "saline"}}]
    got = read(
        medication("m"),
        medication("mix", code=None, ingredient=parts),
        by_reference("a", "Medication/m", status="stopped"),
        by_reference("b", "#x", contained=[medication("x", code=coded(RXNORM, "5856"))]),
        by_reference("c", "Medication/mix"),
        statement("d", effectivePeriod={"start": "2019", "end": "2019-06"}, effectiveDateTime=None),
        statement("e", status="not-taken"),
        order("f", doNotPerform=True),
    )
    assert got.rows("medications", "start_date end_date code name") == [
        (DAY, DAY, "6809", "metformin"),
        (DAY, None, "5856", None),
        (DAY, None, None, "metformin / saline"),
        ("2019-01-01", "2019-06-30", "29046", "lisinopril"),
    ]


def test_attachments_are_read_by_their_type_and_charset(read):
    got = read(
        document("a", attachment("高血压", "text/plain; charset=GB18030", "gb18030")),
        document("b", attachment("<p>HTN</p>", "text/html"), attachment("HTN", "TEXT/PLAIN")),
        document("c", attachment("{\\rtf1 café}\0", "application/rtf", "cp1252")),
        document("d", attachment("%PDF", "application/pdf")),
        document("e", {"contentType": "text/plain", "url": "Binary/1"}),
        report("f", presentedForm=[attachment("Normal.", 'text/plain;charset="utf-16"', "utf-16")]),
        charset="cp1252",
    )
    assert got.rows("notes", "text") == [("高血压",), ("HTN",), ("{\\rtf1 café}",), ("Normal.",)]
    assert got.remarks == {"NOT_TEXT": 1, "ONLY_A_URL": 1}


def test_one_event_in_two_resources_counts_once(read):
    text = attachment("Smokes.")
    systolic = {"code": coded(LOINC, "8480-6")}
    got = read(
        report("same", presentedForm=[text], contained=[observation("inner")]),
        report("later", presentedForm=[text], effectiveDateTime="2021-01-01"),
        document("d", text),
        pressures("panel", 150, 95),
        observation("same", valueQuantity=quantity(150.0, "mm[Hg]"), **systolic),
        observation("other", valueQuantity=quantity(144, "mm[Hg]"), **systolic),
        statement("same"),
        statement("based", basedOn=[ref("MedicationRequest/r")], effectiveDateTime="2021"),
        statement("own", effectiveDateTime="2010"),
        order("r", subject={"identifier": MRN}),
        patient("p", identifier=[MRN]),
    )
    assert got.rows("notes", "note_id") == [("DocumentReference/d",), ("DiagnosticReport/later",)]
    assert sorted(got.rows("observations", "value")) == [("144",), ("150",), ("80",), ("95",)]
    assert got.rows("medications", "start_date") == [(DAY,), ("2010-01-01",)]
