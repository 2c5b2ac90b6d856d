"""However resources are dealt among files and imports, the tables end the same."""

import random
from datetime import date
from itertools import count

import pytest
from calling import call
from doc_pages import follow
from fhir_files import (
    ICD10,
    LOINC,
    RXNORM,
    attachment,
    claim,
    coded,
    condition,
    coverage,
    deletion,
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
    statement,
    status,
    write,
)
from support import refusal

from scoring.db.connection import connect
from scoring.db.fhir.indexes import Indexes
from scoring.db.schema import source_tables
from scoring.errors import NightroundsError
from scoring.intake.fhir import portions, texts
from scoring.jobs.fhir import loading, pipeline

TABLES = ("patients", "coverage", "notes", "claims", "conditions", "medications", "observations")
INDEXES = "SELECT indexdef FROM pg_indexes ORDER BY 1"
OLD, NEW = {"updated": "2021-01-01"}, {"updated": "2022-01-01"}
IN_E = {"encounter": ref("Encounter/e")}
MRN = [{"system": "mrn", "value": "7"}]
TEXT = attachment("Smokes.")


def of_drug(name):
    return {"medicationCodeableConcept": None, "medicationReference": ref(name)}


def billed(lines, **elements):
    diagnosis = [{"sequence": 1, "diagnosisReference": ref("Condition/undated")}]
    items = [{"encounter": [ref("Encounter/e")]}] * lines
    return claim("bill", diagnosis=diagnosis, item=items, **elements)


# Each resource's versions, oldest first.
HISTORIES = [
    [patient("p", identifier=MRN)],
    [
        patient("twin", **OLD),
        patient("twin", link=[{"type": "replaced-by", "other": ref("Patient/p")}], **NEW),
    ],
    [encounter("e", "EMER", **OLD), encounter("e", "IMP", period={"start": "2019-07-09"}, **NEW)],
    [encounter("visit", "AMB", identifier=MRN)],
    [medication("m", **OLD), medication("m", code=coded(RXNORM, "5856", text="insulin"), **NEW)],
    [medication("mix", code=None, ingredient=[{"itemReference": ref("Medication/m")}])],
    [order("plain", **of_drug("Medication/m"))],
    [order("mixed", **of_drug("Medication/mix"))],
    [statement("said", basedOn=[ref("MedicationRequest/mixed")])],
    [condition("undated", onsetDateTime=None, code=coded(ICD10, "I63.9"), **IN_E)],
    [
        condition("wrong", **OLD),
        condition("wrong", verificationStatus=status("entered-in-error"), **NEW),
    ],
    [condition("by-mrn", subject=ref("Patient?identifier=mrn|7"))],
    [condition("twins", subject=ref("Patient/twin"))],
    [pressures("panel", 150, 95, **IN_E, **OLD), pressures("panel", 151, **IN_E, **NEW)],
    [observation("alone", code=coded(LOINC, "8480-6"), valueQuantity=quantity(150, "mm[Hg]"))],
    [observation("weight", encounter=ref("Encounter?identifier=mrn|7"))],
    [billed(3, **OLD), billed(2, **NEW)],
    [document("d", TEXT, **OLD), document("d", TEXT, status="entered-in-error", **NEW)],
    [report("r", presentedForm=[TEXT])],
    [document("draft", attachment("Has diabetes."))],
    [
        document(
            "final",
            attachment("No diabetes."),
            relatesTo=[{"code": "replaces", "target": ref("DocumentReference/draft")}],
        )
    ],
    [coverage("a", period={"start": "2020-01-01", "end": "2020"})],
    [coverage("b", **OLD), coverage("b", period={"start": "2021-02-03"}, **NEW)],
    [
        coverage(
            "c", beneficiary=ref("Patient/twin"), period={"start": "2020-01-01", "end": "2020-03"}
        )
    ],
]


@pytest.fixture
def send(empty, tmp_path):
    """Imports resources as an export of their own."""
    numbers = count()
    return lambda *resources: empty.load(
        write(tmp_path / str(next(numbers)) / "any.ndjson", resources).parent
    )


def contents(database):
    return {table: database.rows(f"SELECT * FROM ehr.{table} ORDER BY 1, 2") for table in TABLES}


def clear(database):
    database.rows(
        "DELETE FROM nightrounds.fhir_resources; DELETE FROM nightrounds.fhir_aliases; "
        + "; ".join(f"DELETE FROM ehr.{table}" for table in TABLES)
    )


def test_any_order_and_any_split_gives_what_the_last_versions_give(empty, send, monkeypatch):
    send(*(versions[-1] for versions in HISTORIES))
    expected = contents(empty)
    assert [row[0] for row in expected["patients"]] == ["p"]
    assert expected["coverage"] == [
        ("p", date(2020, 1, 1), date(2020, 12, 31)),
        ("p", date(2021, 2, 3), None),
    ]
    assert [row[4] for row in expected["notes"]] == ["Smokes.", "No diabetes."]
    assert [row[-2] for row in expected["medications"]] == ["insulin", "insulin"]
    assert empty.rows("SELECT setting, diagnosis_codes FROM ehr.claims ORDER BY line_number") == [
        ("inpatient", ["I63.9"]),
        ("inpatient", None),
    ]
    assert [(*row[1:3], row[-1]) for row in expected["conditions"]] == [
        ("p", date(2020, 3, 4), None),
        ("p", date(2020, 3, 4), None),
        ("p", date(2019, 7, 9), "inpatient"),
    ]
    assert [(row[5], row[-1]) for row in expected["observations"]] == [
        ("150", None),
        ("151", "inpatient"),
        ("80", "outpatient"),
    ]

    for seed in range(4):
        chance = random.Random(seed)
        resources = [one for versions in HISTORIES for one in versions]
        chance.shuffle(resources)
        monkeypatch.setattr(texts, "BYTES_PER_PIECE", 1)
        monkeypatch.setattr(portions, "BYTES_PER_PORTION", chance.choice([300, 1_000_000]))
        clear(empty)
        imports = chance.randint(1, 4)
        for first in range(imports):
            send(*resources[first::imports])
        assert contents(empty) == expected, seed


def test_a_large_import_gives_the_same_rows_and_indexes_and_places_a_fault(
    empty, send, monkeypatch
):
    resources = [one for versions in HISTORIES for one in versions]
    send(*resources)
    expected, indexes = contents(empty), empty.rows(INDEXES)
    clear(empty)
    monkeypatch.setattr(loading, "LARGE_BYTES", 0)
    monkeypatch.setattr(texts, "BYTES_PER_PIECE", 1)
    monkeypatch.setattr(portions, "BYTES_PER_PORTION", 500)
    send(*resources)
    assert contents(empty) == expected
    assert empty.rows(INDEXES) == indexes

    monkeypatch.setattr(pipeline, "_READERS", 1)
    with pytest.raises(NightroundsError, match=rf"line {len(resources) + 1}: a date is not valid"):
        send(*resources, condition("c", onsetDateTime="soon"))


def test_a_table_that_is_in_use_or_has_rows_keeps_its_indexes(empty, send):
    send(condition("c"))
    notes, claims, conditions = (source_tables[name] for name in ("notes", "claims", "conditions"))
    loader = empty.connection
    with connect(empty.settings) as reader, reader.begin(), loader.begin():
        reader.execute(notes.select())
        indexes = Indexes(loader, may_drop=True)
        assert list(map(indexes.are_dropped, (notes, conditions, claims))) == [False, False, True]
        indexes.need_all()


def test_any_text_is_stored_as_it_is(empty, send):
    notes = ['a\\nb\n\r\t\b\f\x01"]\n["', "null", "\n\\.\n", '\\u0000 \\", 高\\']
    send(
        *(document(f"d{n}", attachment(text)) for n, text in enumerate(notes)),
        claim("c", diagnosis=[{"diagnosisCodeableConcept": coded(ICD10, '{"a,\\', ICD10, "NULL")}]),
    )
    assert [text for (text,) in empty.rows("SELECT text FROM ehr.notes ORDER BY note_id")] == notes
    assert empty.value("SELECT diagnosis_codes FROM ehr.claims") == ['{"a,\\', "NULL"]


def test_a_second_import_changes_nothing(send):
    resources = [versions[-1] for versions in HISTORIES]
    first = send(*resources).files.values()
    again = send(*resources).files.values()
    assert [(0, 0, one.added) for one in first] == [
        (a.added, a.changed, a.unchanged) for a in again
    ]


def test_a_deletion_removes_every_row_and_an_old_export_does_not_undo_it(empty, send, tmp_path):
    resources = [patient("p", **OLD), pressures("o", 150, 95, **OLD), billed(2, **OLD)]
    resources += [coverage("c", **OLD), document("d", TEXT, **OLD)]
    send(*resources)
    gone = deletion("Goal/1", *(f"{one['resourceType']}/{one['id']}" for one in resources))
    write(tmp_path / "later/deleted/Bundle.ndjson", [gone])

    [removed] = empty.load(tmp_path / "later").notices
    assert "claims (2), coverage (1), notes (1), observations (2), patients (1)" in removed
    assert "older than the version already imported" in send(*resources).notices[0]
    assert not any(contents(empty).values())

    send(patient("p", **NEW))
    assert empty.rows("SELECT patient_id FROM ehr.patients") == [("p",)]


def test_an_update_keeps_what_only_the_sites_tables_gave(empty, send):
    send(patient("p"), document("d", TEXT))
    empty.rows("UPDATE ehr.patients SET clinic = 'North'; UPDATE ehr.notes SET cvd = true")
    send(patient("p", gender="male"), document("d", attachment("Had a stent.")))
    assert empty.rows("SELECT sex, clinic, text, cvd FROM ehr.patients, ehr.notes") == [
        ("male", "North", "Had a stent.", True)
    ]


def test_notices_tell_of_missing_references_and_future_dates(send):
    resources = (
        patient("p"),
        order("r", **of_drug("Medication/m")),
        condition("c", onsetDateTime="2180"),
    )
    waiting, ahead = send(*resources).notices
    assert "whose Medication is in no import so far: 1." in waiting
    assert "dated in the future: conditions (1)" in ahead
    assert send(medication("m")).notices == []
    assert "hold no resource" in send().notices[0]


def test_a_fault_in_the_last_file_stores_nothing(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(portions, "BYTES_PER_PORTION", 1)
    (tmp_path / "patients.csv").write_text("patient_id\nq\n")
    write(tmp_path / "b.ndjson", map(patient, "abc"))
    write(tmp_path / "a.ndjson", [condition("c"), condition("d", onsetDateTime="soon")])

    message = refusal(call("import", ".", on=empty, cwd=tmp_path))

    assert "a.ndjson, line 2: a date is not valid" in message
    assert not any(contents(empty).values())
    assert empty.value("SELECT count(*) FROM nightrounds.fhir_resources") == 0


@pytest.mark.parametrize(
    "twins",
    [
        [patient("1", birthDate="1950-01-01"), patient("1", birthDate="1999-01-01")],
        [condition("1"), condition("1", subject=ref("Patient/q"))],
    ],
)
def test_one_id_for_two_patients_is_refused_however_far_apart(empty, tmp_path, monkeypatch, twins):
    monkeypatch.setattr(portions, "BYTES_PER_PORTION", 1)
    files = [write(tmp_path / f"{at}.ndjson", [one]) for at, one in enumerate(twins)]

    message = refusal(call("import", *files, on=empty))

    assert "1.ndjson, line 1: it has the type and id of an earlier resource" in message
    assert not any(contents(empty).values())
    assert [call("import", file, on=empty).returncode for file in files] == [0, 0]


def test_a_manifest_is_skipped_in_a_folder_and_refused_by_name(empty, tmp_path):
    manifest = write(tmp_path / "manifest.json", [{"output": [{"type": "Patient"}]}])
    write(tmp_path / "1.ndjson", [patient("p")])
    assert empty.load(tmp_path).notices == [f"Skipped {manifest}: not a source file."]
    assert "is not FHIR" in refusal(call("import", manifest, on=empty))


def test_forget_erases_what_the_ledger_holds_of_a_patient(empty, send):
    send(patient("q"), *(one for versions in HISTORIES for one in versions))
    send(deletion("Patient/p"))

    assert call("forget", "p", on=empty).returncode == 0

    ledger = empty.rows("SELECT reference FROM nightrounds.fhir_resources ORDER BY 1")
    assert ledger == [("Medication/m",), ("Medication/mix",), ("Patient/q",)]
    assert empty.rows("SELECT * FROM nightrounds.fhir_aliases") == []


def test_the_docs_page_gives_what_it_shows(empty, tmp_path):
    follow("fhir.md", tmp_path, on=empty)


def test_a_claim_that_is_read_again_keeps_what_it_contains_but_no_patient(empty, send):
    named = patient("inner", name=[{"family": "Surname"}])
    stay = claim(
        "bill",
        contained=[named, encounter("e", "IMP"), condition("own", code=coded(ICD10, "I63.9"))],
        diagnosis=[
            {"sequence": 1, "diagnosisReference": ref("#own")},
            {"sequence": 2, "diagnosisReference": ref("Condition/late")},
        ],
        item=[{"encounter": [ref("#e")]}],
    )
    send(patient("p"), stay)
    [(body,)] = empty.rows("SELECT body FROM nightrounds.fhir_resources WHERE body IS NOT NULL")
    assert "Surname" not in body

    send(condition("late"))
    assert empty.rows("SELECT setting, diagnosis_codes FROM ehr.claims") == [
        ("inpatient", ["I63.9", "I10"])
    ]
