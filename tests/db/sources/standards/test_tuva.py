from datetime import date

import polars as pl
import pytest
from doc_pages import follow
from support import read_sources

from scoring.errors import NightroundsError

FILES = {
    "eligibility": """\
person_id,patient_id,gender,birth_date,death_date,death_flag,enrollment_start_date,enrollment_end_date
1,old,female,1950-01-02,,0,2020-01-01,2020-06-30
1,old,unknown,,,0,2020-01-01,2020-12-31
1,old,unknown,1950-02-01,,0,2021-01-01,
2,old,male,1940-01-01,,1,2020-01-01,2020-09-30
""",
    "medical_claim": """\
claim_id,claim_line_number,data_source,person_id,claim_start_date,claim_line_start_date,\
bill_type_code,place_of_service_code,revenue_center_code,paid_amount,diagnosis_code_type,\
diagnosis_code_1,diagnosis_code_2,diagnosis_code_25
stay,1,a,1,2020-03-01,,0111,,0120,9000,icd-10-cm,I639,,E119
stay,2,a,1,2020-03-01,,0111,,0450,9000,icd-10-cm,I639,,E119
stay,1,b,2,2020-03-01,,211,,0120,700,icd-9-cm,,0389,
therapy,1,a,1,2020-04-01,2020-04-01,131,21,0420,50,,,,
therapy,2,a,1,2020-04-01,2020-04-08,131,21,0420,50,,,,
round,1,a,1,,2020-03-02,,21,,80,,,,
video,1,a,1,2020-05-01,,,2,,60,,,,
video,2,a,1,2020-05-01,,,2,,-60,,,,
cancelled,1,a,2,2020-06-01,,138,,,40,,,,
undated,1,a,2,,,,11,,10,,,,
""",
    "pharmacy_claim": """\
claim_id,claim_line_number,data_source,person_id,dispensing_date,ndc_code,paid_amount
stay,1,a,1,2020-03-09,00071015523,12.5
""",
}
CLAIMS = [
    ("a/cancelled", 1, "outpatient", -40, "reversed", None, None),
    ("a/round", 1, "inpatient", 80, "paid", None, None),
    ("a/rx/stay", 1, "pharmacy", 12.5, "paid", None, None),
    ("a/stay", 1, "inpatient", 9000, "paid", "icd10cm", ["I639", "E119"]),
    ("a/stay", 2, "inpatient", 0, "paid", "icd10cm", ["I639", "E119"]),
    ("a/therapy", 1, "outpatient", 50, "paid", None, None),
    ("a/therapy", 2, "outpatient", 50, "paid", None, None),
    ("a/video", 1, "outpatient", 60, "paid", None, None),
    ("a/video", 2, "outpatient", -60, "reversed", None, None),
    ("b/stay", 1, "other", 700, "paid", "icd9cm", ["0389"]),
]


def imported(database, folder, files):
    for name, text in files.items():
        (folder / f"{name}.csv").write_text(text)
    return database.load(folder)


def put_in_schema(database, files):
    """As text, but for the NDC, which a careless load makes a number."""
    database.rows("CREATE SCHEMA tuva")
    for name, text in files.items():
        frame = pl.read_csv(text.encode(), infer_schema=False)
        types = (f"{name} {'bigint' if name == 'ndc_code' else 'text'}" for name in frame.columns)
        database.rows(f"CREATE TABLE tuva.{name} ({', '.join(types)})")
        database.write(f"tuva.{name}", frame)
    database.configure(tuva_schema="tuva")


@pytest.mark.parametrize("form", ["current", "older"])
@pytest.mark.parametrize("route", ["import", "in place"])
def test_values_worked_by_hand(empty, tmp_path, route, form):
    files = FILES
    if form == "older":
        files = {
            name: text.replace("patient_id", "member_id").replace("person_id", "patient_id")
            for name, text in FILES.items()
        }
    if route == "import":
        notices = " ".join(imported(empty, tmp_path, files).notices)
        assert "no date to start from: 1." in notices
        assert "as their own amount: 1." in notices
    else:
        put_in_schema(empty, files)
    records = read_sources(empty)

    assert records["patients"].sort("patient_id")[:, :4].rows() == [
        ("1", date(1950, 2, 1), "female", None),
        ("2", date(1940, 1, 1), "male", date(2020, 9, 30)),
    ]
    assert records["coverage"].sort("patient_id", "start_date")["end_date"].to_list() == [
        date(2020, 12, 31),
        None,
        date(2020, 9, 30),
    ]
    claims = records["claims"].sort("claim_id", "line_number")
    assert claims.drop("patient_id", "^.*_date$", "^drug_.*$").rows() == CLAIMS
    assert claims.row(2)[-2:] == ("ndc", ["00071015523"])


def test_the_page_can_be_followed(empty, tmp_path):
    follow("tuva.md", tmp_path, on=empty)


def test_a_later_file_keeps_what_it_does_not_mention(empty, tmp_path):
    imported(empty, tmp_path, {"eligibility": FILES["eligibility"]})
    imported(empty, tmp_path, {"eligibility": "person_id,enrollment_start_date\n2,2019-01-01\n"})
    kept = "SELECT sex, death_date FROM ehr.patients WHERE patient_id = '2'"
    assert empty.rows(kept) == [("male", date(2020, 9, 30))]


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ("stay,1,a,1,2020-03-09,00071015523,13", "line 3 has the same claim_id"),
        ("other,1,a,1,2020-03-09,71015523,13", "lost their leading zeros"),
        ("other,1,a,1,soon,00071015523,13", "line 3, column dispensing_date"),
    ],
)
def test_a_faulty_line_is_named_and_nothing_is_stored(empty, tmp_path, line, said):
    with pytest.raises(NightroundsError, match=said):
        imported(empty, tmp_path, FILES | {"pharmacy_claim": FILES["pharmacy_claim"] + line})
    assert empty.value("SELECT count(*) FROM ehr.patients") == 0
