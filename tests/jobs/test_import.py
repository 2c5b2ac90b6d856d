import gzip
from datetime import date, datetime
from decimal import Decimal

import polars as pl
import pytest
from doc_pages import follow
from hypothesis import given
from hypothesis import strategies as st
from support import hospital
from xlsxwriter import Workbook

from scoring.contract.sources import NOTES
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.db.sources.staging import Written
from scoring.errors import NightroundsError
from scoring.models import MODELS

VISITS = (
    "visit_id,patient_id,visit_date,bmi,smoking,diabetes\n007,p1,2020-03-04,27.5,non_smoker,true\n"
)


@pytest.fixture
def load(empty, tmp_path):
    def load(name, content):
        path = tmp_path / name
        if isinstance(content, pl.DataFrame):
            content.write_parquet(path)
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return empty.load(path)

    return load


def test_csv_gzip_and_parquet_store_the_same_rows(empty, tmp_path):
    records = hospital(50, seed=3).records
    for form in ("csv", "gzip", "parquet"):
        (tmp_path / form).mkdir()
    for name, frame in records.items():
        text = frame.with_columns(pl.selectors.list().list.join(" ")).write_csv().encode()
        (tmp_path / "csv" / f"{name}.csv").write_bytes(text)
        (tmp_path / "gzip" / f"{name}.csv.gz").write_bytes(gzip.compress(text))
        frame.write_parquet(tmp_path / "parquet" / f"{name}.parquet")

    first, *repeats = (
        list(empty.load(tmp_path / form).files.values()) for form in ("csv", "gzip", "parquet")
    )

    assert first == [Written(records[name].height, 0, 0) for name in records]
    assert repeats == [[Written(0, 0, records[name].height) for name in records]] * 2


@pytest.mark.parametrize(
    "text",
    [
        VISITS,
        "\ufeff" + VISITS.replace("\n", "\r\n"),
        VISITS.replace("\n", "\r"),
        VISITS.replace("007", "007.0"),
        VISITS.replace(",", "\t"),
        VISITS.replace(",", ";").replace("27.5", "27,5"),
        VISITS.replace("27.5", '"27,5"').replace("007", '="007"'),
        "Exams for the risk project\nPrinted: 4 March, 2020\n\n" + VISITS,
        "sep=;\n" + VISITS.replace(",", ";"),
        VISITS + VISITS,
        *(
            VISITS.replace("2020-03-04", day)
            for day in ("4 Mar 2020", "04MAR2020", '"March 4th, 2020"', "2020年3月4日")
        ),
        "\n" + VISITS + "\n,,,,,\n",
        VISITS + VISITS.split("\n")[1],
        " Visit ID ,PATIENT_ID,visit-date,BMI,Smoking,Diabetes\n"
        " 007 ,p1,2020/3/4, 27.5,Non-Smoker,Y",
        VISITS.replace("2020-03-04", "2020-03-04T23:30:00-08:00").replace("true", "1.0"),
        VISITS.replace("2020-03-04", "20200304").replace(",p1", ', "p1"'),
    ],
)
def test_a_file_as_people_save_it_gives_the_same_row(empty, load, text):
    load("visits.csv", text)
    assert empty.rows(
        "SELECT visit_id, patient_id, visit_date, bmi, smoking, diabetes FROM ehr.visits"
    ) == [("007", "p1", date(2020, 3, 4), 27.5, "non_smoker", True)]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VISITS.replace("2020-03-04", "03/04/2020"), "line 2, column visit_date.*--dates dmy"),
        (VISITS.replace("2020-03-04", "2020-02-30"), "line 2, column visit_date"),
        (VISITS.replace("27.5", '"27,500"'), "line 2, column bmi.*--decimal point"),
        (VISITS.replace("27.5", "inf"), "line 2, column bmi"),
        (VISITS.replace("non_smoker", "MARKER"), "line 2, column smoking.*never"),
        (VISITS.replace("true", "MARKER"), "line 2, column diabetes.*true or false"),
        (VISITS.replace("p1", ""), "line 2, column patient_id.*required"),
        (VISITS.replace("p1", "MARKER\0"), "line 2, column patient_id.*NUL"),
        (VISITS.replace("007", "4.52E+13"), "line 2, column visit_id.*rounded"),
        (VISITS + "\n008,MARKER,2020-03-04\n", "line 4: 3 values, where the header has 6"),
        (VISITS + '008,"MARKER,2020-03-04,,,\n', "line 3: not valid CSV"),
        (VISITS + "007,MARKER,2020-03-04,,,\n", "line 3 has the same visit_id as .*line 2"),
        (VISITS.replace("visit_date", "day"), "no column visit_date"),
        (VISITS.replace("smoking", "BMI"), "bmi twice"),
        ("007,MARKER,2020-03-04\n", "must be the header"),
        (VISITS.replace("p1", "é").encode("latin-1"), "not UTF-8"),
        (VISITS.encode("utf-16"), "not UTF-8"),
        ("", "is empty"),
    ],
)
def test_a_fault_is_placed_but_not_quoted_and_nothing_is_stored(empty, tmp_path, text, message):
    (tmp_path / "patients.csv").write_text("patient_id\np1\n")
    (tmp_path / "visits.csv").write_bytes(text if isinstance(text, bytes) else text.encode())

    with pytest.raises(NightroundsError, match=message) as refused:
        empty.load(tmp_path)

    assert "marker" not in str(refused.value).lower()
    assert empty.rows("SELECT FROM ehr.patients UNION ALL SELECT FROM ehr.visits") == []


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("visits.csv.gz", gzip.compress(VISITS.encode(), mtime=0)[:-9], "not a whole gzip"),
        ("visits.parquet", VISITS, "not a readable Parquet"),
        ("labs.csv", VISITS, "Cannot tell which table"),
        ("patients.parquet", pl.DataFrame({"patient_id": [1.0]}), "loses digits"),
        ("patients.parquet", pl.DataFrame({"patient_id": ["a", None]}), "row 2, column patient_id"),
    ],
)
def test_a_file_that_is_not_what_it_seems_is_refused(load, name, content, message):
    with pytest.raises(NightroundsError, match=message):
        load(name, content)


def test_a_missing_path_and_an_empty_folder_are_refused(empty, tmp_path):
    with pytest.raises(NightroundsError, match="does not exist"):
        empty.load(tmp_path / "visits.csv")
    with pytest.raises(NightroundsError, match="holds no file to import"):
        empty.load(tmp_path)


def test_two_files_may_not_disagree(empty, tmp_path):
    (tmp_path / "patients.csv").write_text("patient_id,sex\np1,male\n")
    pl.DataFrame({"patient_id": ["p1"], "sex": ["F"]}).write_parquet(tmp_path / "patients.parquet")
    with pytest.raises(NightroundsError, match=r"parquet, row 1 has the same patient_id as .*csv"):
        empty.load(tmp_path)


def test_a_file_with_fewer_columns_keeps_the_stored_ones(empty, load):
    load(
        "claims.csv", "claim_id,patient_id,start_date,status,paid_amount\nc,p,2020-01-01,denied,1\n"
    )
    again = load("claims.csv", "claim_id,patient_id,start_date,paid_amount\nc,p,2020-01-01,20.10\n")

    assert list(again.files.values()) == [Written(0, 1, 0)]
    stored = empty.rows("SELECT line_number, status, paid_amount FROM ehr.claims")
    assert stored == [(1, "denied", Decimal("20.1"))]


def test_codes_defaults_and_missing_values(empty, load):
    load(
        "claims.csv",
        "claim_id,line_number,patient_id,start_date,status,paid_amount,diagnosis_codes\n"
        'a,,p,2020-01-01,,NA,"01882  I63.9, {x""\\}"\nb,2,p,2020-01-01,,NULL,\n',
    )
    assert empty.rows(
        "SELECT line_number, status, paid_amount, diagnosis_codes FROM ehr.claims ORDER BY 1"
    ) == [
        (1, "paid", None, ["01882", "I63.9", '{x"\\}']),
        (2, "paid", None, None),
    ]


def test_parquet_types_are_read_as_meant(empty, load):
    frame = pl.DataFrame(
        {
            "visit_id": [7],
            "patient_id": pl.Series(["p1"], dtype=pl.Categorical),
            "visit_date": pl.Series([datetime(2020, 3, 4, 23, 30)]).dt.replace_time_zone(
                "US/Pacific"
            ),
            "bmi": [float("nan")],
            "hba1c_pct": pl.Series([6.1], dtype=pl.Float32),
            "diabetes": [1.0],
        }
    )
    load("visits.parquet", frame)
    assert empty.rows("SELECT visit_id, visit_date, bmi, hba1c_pct, diabetes FROM ehr.visits") == [
        ("7", date(2020, 3, 4), None, 6.1, True)
    ]


def test_unknown_columns_and_unknown_patients_are_reported(load):
    notices = load("visits.csv", VISITS.replace("bmi", "body_mass")).notices
    assert "body_mass" in notices[0]
    assert "patient is not in patients: 1" in notices[1]


def test_a_header_alone_imports_nothing(load):
    assert list(load("patients.csv", "patient_id\n").files.values()) == [Written(0, 0, 0)]


AWKWARD = st.sampled_from(
    ["\\.", "\n\\.\n", '"', ",", "\r\n", "\r", "\ufeff", "NULL", "😀", "压", " "]
)


@given(st.lists(AWKWARD | st.text(st.characters(codec="utf-8", exclude_characters="\0"))))
def test_a_notes_text_reaches_the_model_unchanged(empty, load, parts):
    text = "".join(parts)
    load("patients.csv", "patient_id\n00123\n")
    quoted = text.replace('"', '""')
    load("notes.csv", f'note_id,patient_id,note_date,text\nn,00123,2020-01-01,"{quoted}"\n')

    with snapshot(Relations(empty.connection, empty.settings), [NOTES], date.max) as sources:
        assert sources.batch(MODELS["notes"], ["n"]).records["notes"].rows() == [
            ("n", "00123", date(2020, 1, 1), text)
        ]


def save(frame, path):
    """As one kind of program or person would, by the name of the folder."""
    text = frame.with_columns(pl.selectors.list().list.join(" "))
    path.parent.mkdir(exist_ok=True)
    match path.parent.name:
        case "european":
            text.rename(lambda name: name.replace("_", " ").upper()).write_csv(
                path.with_suffix(".csv"),
                separator=";",
                decimal_comma=True,
                date_format="%d.%m.%Y",
                line_terminator="\r\n",
                include_bom=True,
            )
        case "american":
            flags = pl.selectors.boolean().replace_strict({True: "Y", False: "N"}, default=None)
            text.with_columns(flags).write_csv(
                path.with_suffix(".tsv"), separator="\t", date_format="%-m/%-d/%Y"
            )
        case "excel":
            with Workbook(path.with_suffix(".xlsx")) as book:
                sheet = book.add_worksheet()
                sheet.write(0, 0, "Exported for the risk project")
                text.write_excel(book, sheet, position="B3")
        case _:
            frame.write_parquet(path.with_suffix(".parquet"))


@pytest.mark.parametrize("form", ["european", "american", "excel"])
def test_every_source_stores_the_same_rows_however_it_was_saved(empty, tmp_path, form):
    records = hospital(50, seed=3).records
    for name, frame in records.items():
        for folder in ("clean", form):
            save(frame, tmp_path / folder / name)
    empty.load(tmp_path / "clean")
    again = empty.load(tmp_path / form)
    assert list(again.files.values()) == [Written(0, 0, rows.height) for rows in records.values()]
    assert again.notices == []


def test_units_in_the_header_and_numbered_diagnoses(empty, load):
    header = "visit_id,patient_id,visit_date,glucose_mmol_l,Weight (lb),height_in,temperature_f"
    load("visits.csv", f"{header}\nv,p,2020-01-01,5.5,220,70,98.6\n")
    [row] = empty.rows("SELECT glucose_mg_dl, weight_kg, height_cm, temperature_c FROM ehr.visits")
    assert row == pytest.approx((99.09, 99.79, 177.8, 37), abs=0.01)
    load(
        "claims.csv",
        "claim_id,patient_id,start_date,DX1,dx2,dx_3,dx25\nc,p,2020-01-01,0389,NA,,I10\n",
    )
    assert empty.value("SELECT diagnosis_codes FROM ehr.claims") == ["0389", "I10"]


def test_options_settle_what_is_ambiguous(empty, tmp_path):
    path = tmp_path / "export 3.txt"
    path.write_text("patient_id,birth_date,clinic\np,03/04/2020,Göteborg\n", encoding="cp1252")
    options = {"table": "patients", "encoding": "cp1252", "dates": "dmy"}
    for lacking in options:
        with pytest.raises(NightroundsError, match=f"--{lacking}"):
            empty.load(path, **options | {lacking: None})
    empty.load(path, **options)
    assert empty.rows("SELECT birth_date, clinic FROM ehr.patients") == [
        (date(2020, 4, 3), "Göteborg")
    ]


def test_one_evident_date_settles_the_rest_and_two_that_disagree_do_not(empty, load):
    rows = "patient_id,birth_date\na,03/04/2020\nb,03/25/2020\n"
    load("patients.csv", rows)
    assert empty.value("SELECT max(birth_date) FROM ehr.patients") == date(2020, 3, 25)
    with pytest.raises(NightroundsError, match=r"line 2.*--dates"):
        load("patients.csv", rows + "c,25/03/2020\n")


def test_the_page_on_source_data(empty, tmp_path):
    follow("sources.md", tmp_path, on=empty)
