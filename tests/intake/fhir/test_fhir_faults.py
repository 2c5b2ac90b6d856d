import gzip
import json

import pytest
from fhir_files import attachment, bundle, condition, deletion, document, patient, ref, report

from scoring.errors import NightroundsError
from scoring.intake.fhir import texts

GOOD = json.dumps(patient("p")).encode()
LAID_OUT = json.dumps(bundle({"resource": patient("p")}), indent=2).encode()


@pytest.mark.parametrize(
    "content",
    [
        GOOD,
        b"\xef\xbb\xbf\r\n" + GOOD + b"\r\n\r\n",
        gzip.compress(GOOD + b"\n", mtime=0) + gzip.compress(GOOD, mtime=0),
        LAID_OUT,
        b'{"resourceType": "Bundle", "entry": [\n{"resource": ' + GOOD + b"}\n]}",
        json.dumps(bundle({"resource": bundle({"resource": patient("p")})})).encode(),
    ],
)
def test_any_layout_gives_the_same(read, content):
    assert read(content).rows("patients", "patient_id birth_date") == [("p", "1960-05-06")]


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (GOOD[:-9], "not whole and valid JSON"),
        (GOOD + GOOD, "not whole and valid JSON"),
        (b'{"id": "SECRET"}', "not a FHIR resource"),
        (b'{"resourceType": "SECRET 1"}', "not a FHIR resource"),
        (b"[]", "not a FHIR resource"),
        (GOOD.replace(b"female", b"SECRET\xe9"), "UTF-8"),
        (b'{"resourceType": "Patient", "x": ' + b"[" * 99_999 + b"]" * 99_999 + b"}", "too deep"),
        (condition("c", subject="SECRET"), r"not an R4 Condition.*\$\.subject"),
        (condition("c", clinicalStatus="SECRET"), "not of R4"),
        (condition("c", onsetDateTime="2020-02-30"), "a date is not valid"),
        (condition("c", onsetDateTime="03/04/2020"), "a date is not valid"),
        (condition("SECRET/1"), "its id has"),
        (document("d", attachment("SECRET\0.")), "NUL"),
        (document("d", attachment("SECRET é", charset="cp1252")), "--encoding"),
        (document("d", attachment("SECRET", "text/plain; charset=zip")), "charset is not"),
        (report("r", presentedForm=[{"contentType": "text/plain", "data": "SECRET!"}]), "base64"),
        (deletion("Patient?name=SECRET"), "must name one resource"),
        (patient("p", birthDate="1999-01-01"), "about another patient"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_fault_is_placed_and_nothing_is_quoted(read, line, fault):
    line = line if isinstance(line, bytes) else json.dumps(line).encode()
    with pytest.raises(NightroundsError, match=rf"a\.ndjson, line 3\b.*{fault}") as refused:
        read(GOOD + b"\n\n" + line + b"\n")
    assert "SECRET" not in str(refused.value)


@pytest.mark.parametrize(
    ("content", "fault"),
    [
        (GOOD[:20] + b"\n" + GOOD, "line 1: this is not whole"),
        (LAID_OUT.replace(b'"female"', b"female"), "line 8: this is not whole"),
        (LAID_OUT.replace(b"1960", b"60"), "line 1, entry 1: a date"),
        (gzip.compress(GOOD, mtime=0)[:-12], "cut short"),
        (GOOD.decode().encode("utf-16"), "UTF-16"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_broken_file_is_refused(read, content, fault):
    with pytest.raises(NightroundsError, match=fault):
        read(content)


def test_a_line_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr(texts, "MAX_BYTES", 500)
    with pytest.raises(NightroundsError, match="line 2: the line or bundle is over"):
        read(patient("p"), patient("q", text="x" * 500))


def test_an_identifier_of_two_patients_is_refused(read):
    shared = [{"system": "s", "value": "1"}]
    with pytest.raises(NightroundsError, match=r"line 3.*several patients"):
        read(
            patient("p", identifier=shared),
            patient("q", identifier=shared),
            condition("c", subject=ref("Patient?identifier=s|1")),
        )
