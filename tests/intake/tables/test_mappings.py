"""One mapping serves a site's table and its files."""

from datetime import date

import polars as pl
import pytest
from support import read_sources

from scoring.errors import NightroundsError

PEOPLE = """\
patient_id,MRN,DOB,Gender,death_date
x,007,1950-03-04,1,1900-01-01
y,008,1960-05-06, W ,2020-01-01
z,009,1970-07-08,9,
w,010,1980-09-10,male,
"""
MAPPING = {
    "columns": {"patient_id": "mrn", "birth_date": "DOB", "sex": "Gender"},
    "values": {"sex": {"1": "male", "w": "female", "9": ""}, "death_date": {"1900-01-01": ""}},
}


def load(database, folder, name, text, **mapping):
    database.configure(sources={name: mapping})
    (folder / f"{name}.csv").write_text(text)
    database.load(folder)


@pytest.mark.parametrize("route", ["file", "table"])
def test_a_file_and_a_table_are_read_alike(empty, tmp_path, route):
    if route == "file":
        load(empty, tmp_path, "patients", f"Export of 4 rows\n{PEOPLE}Total,,,,\n", **MAPPING)
    else:
        empty.rows(
            "CREATE TABLE p (patient_id text, mrn text, dob date, gender text, death_date date)"
        )
        empty.write("p", pl.read_csv(PEOPLE.encode(), infer_schema=False))
        empty.configure(sources={"patients": {"table": "p", **MAPPING}})
    assert read_sources(empty)["patients"].sort("patient_id")[:, :4].rows() == [
        ("007", date(1950, 3, 4), "male", None),
        ("008", date(1960, 5, 6), "female", date(2020, 1, 1)),
        ("009", date(1970, 7, 8), None, None),
        ("010", date(1980, 9, 10), "male", None),
    ]


def test_a_mapped_name_may_say_its_unit_and_our_own_names_still_serve(empty, tmp_path):
    columns = {"patient_id": "MRN", "weight_kg": "Weight (lb)"}
    text = "visit_id,patient_id,visit_date,Weight (lb),diabetes\nv,p,2020-01-01,220,DM\n"
    load(empty, tmp_path, "visits", text, columns=columns, values={"diabetes": {"dm": True}})
    [visit] = empty.rows("SELECT patient_id, weight_kg, diabetes FROM ehr.visits")
    assert visit == ("p", pytest.approx(99.79, abs=0.01), True)


@pytest.mark.parametrize(
    ("mapping", "said"),
    [
        ({"columns": {"patient_id": "MRN", "birth_date": "Born"}}, "has no column Born"),
        ({"columns": {"dob": "DOB"}}, "maps dob, which is none of patient_id"),
        ({"values": {"patient_id": {"1": "2"}}}, "maps the values of patient_id"),
        ({"values": {"sex": {"w": "female", "W": "male"}}}, "maps one value of sex twice"),
        ({"columns": {"sex": "Gender"}}, "line 2, column sex: the value is not one of"),
    ],
)
def test_a_mapping_that_does_not_fit_is_refused(empty, tmp_path, mapping, said):
    with pytest.raises(NightroundsError, match=said):
        load(empty, tmp_path, "patients", PEOPLE, **mapping)
