"""What a file's cells are read as, with no database."""

from datetime import date

import polars as pl
import pytest
from table_files import REQUIRED, read, reader_of

from scoring.errors import NightroundsError


@pytest.fixture
def cell(tmp_path):
    """The value that one cell of a CSV file gives, by its table and header."""

    def cell(place, text):
        table, header = place.split(".")
        path = tmp_path / f"{table}.csv"
        pl.DataFrame([REQUIRED[table] | {header: text}]).write_csv(path)
        name = "weight_kg" if header == "weight_lb" else header
        return read(path)[name].to_list()[0]

    return cell


@pytest.mark.parametrize(
    ("place", "text", "value"),
    [
        ("patients.sex", "U", None),
        ("patients.sex", "Unknown", None),
        ("patients.sex", "O", "other"),
        ("patients.sex", "Ｆ", "female"),
        ("patients.birth_date", "unknown", None),
        ("patients.race", "Unknown", "Unknown"),
        ("patients.clinic", "#REF!", None),
        ("visits.smoking", "Not recorded", None),
        ("visits.diabetes", "UNK", None),
        ("claims.setting", "U", None),
        *(
            ("visits.bmi", error, None)
            for error in ("#N/A", "#DIV/0!", "#VALUE!", "#NAME?", "#SPILL!", "#NV", "Err:502")
        ),
        ("claims.diagnosis_codes", "#NUM!", None),
        ("visits.weight_kg", "81.5 kg", 81.5),
        ("visits.weight_kg", "81,5KG", 81.5),
        ("visits.weight_kg", "180 lb", 81.6466),
        ("visits.weight_lb", "180 lbs.", 81.6466),
        ("visits.weight_lb", "81.5 kg", 81.5),
        ("visits.temperature_c", "98.6 °F", 37),
        ("visits.temperature_c", "37.2℃", 37.2),
        ("visits.glucose_mg_dl", "5.5 mmol/L", 99.088),
        ("visits.hba1c_pct", "6.1%", 6.1),
        ("visits.bmi", "27.5 kg/m²", 27.5),
        ("visits.bmi", "2.75e1", 27.5),
        ("visits.pulse_bpm", "72/min", 72),
        ("visits.hdl_mg_dl", "<5", 5),
        ("visits.hba1c_pct", "＜５", 5),
        ("visits.glucose_mg_dl", ">300", 300),
        ("visits.glucose_mg_dl", "≥ 20 mmol/L", 360.32),
        ("visits.weight_lb", ">400", 181.4369),
        # Each of these may lie on either side of a cut point.
        ("visits.hba1c_pct", "<6.5", None),
        ("visits.hba1c_pct", ">5", None),
        ("visits.glucose_mg_dl", "<126", None),
        ("visits.glucose_mg_dl", "<7.0 mmol/L", None),
        ("visits.systolic_bp", "<=140", None),
        ("visits.bmi", "２７．５", 27.5),
        ("claims.paid_amount", "－１，２３４．５０", -1234.5),
        ("claims.paid_amount", "20.00-", -20),
        ("claims.line_number", "２", 2),
        ("visits.patient_id", "Ａ－００７", "A-007"),
        ("visits.patient_id", "门诊（７）", "门诊（7）"),
        ("claims.diagnosis_codes", "Ｉ１０，Ｅ１１．９", ["I10", "E11.9"]),
        ("visits.visit_date", "２０２０／３／４", date(2020, 3, 4)),
        ("visits.visit_date", "43894", date(2020, 3, 4)),
        ("visits.visit_date", "43894.99", date(2020, 3, 4)),
        ("visits.visit_date", "43894,5", date(2020, 3, 4)),
        ("patients.birth_date", "7306", date(1920, 1, 1)),
        ("coverage.end_date", "2958465", date(9999, 12, 31)),
    ],
)
def test_an_ordinary_cell_is_read(cell, place, text, value):
    assert cell(place, text) == value


@pytest.mark.parametrize(
    ("place", "text", "cause"),
    [
        ("visits.weight_kg", "81.5 cm", "a unit that converts"),
        ("visits.systolic_bp", "120/80", "not a number"),
        ("visits.systolic_bp", "120+", "not a number"),
        ("visits.bmi", "5²", "not a number"),
        ("visits.bmi", "<high", "not a number"),
        ("visits.bmi", "#####", "not a number"),
        ("claims.paid_amount", "<5", "not a number"),
        ("patients.birth_date", "1950", "not a date"),
        ("patients.birth_date", "195003", "not a date"),
        ("patients.patient_id", "#N/A", "required"),
        ("visits.visit_date", "#VALUE!", "required"),
        # Left empty, these would mean alive, still covered, and paid.
        ("patients.death_date", "Unknown", "not a date"),
        ("coverage.end_date", "Unknown", "not a date"),
        ("claims.status", "Unknown", "one of paid"),
        ("claims.status", "#REF!", "one of paid"),
        ("claims.diagnosis_codes", "4019 41.01", "leading zeros"),
        ("claims.diagnosis_codes", "42", "leading zeros"),
        ("claims.diagnosis_codes", "4112", "leading zeros"),
        ("claims.diagnosis_codes", "4104.0", "leading zeros"),
    ],
)
def test_a_cell_that_would_be_a_guess_is_refused(cell, place, text, cause):
    with pytest.raises(NightroundsError, match=f"line 2, column {place.split('.')[1]}.*{cause}"):
        cell(place, text)


def test_cells_that_held_no_value_are_counted(tmp_path):
    path = tmp_path / "visits.csv"
    rows = (f"v{at},p,2020-03-04,{text}" for at, text in enumerate(["<7", "#REF!", "NA", "", "6"]))
    path.write_text("\n".join(["visit_id,patient_id,visit_date,hba1c_pct", *rows, "(5 rows)"]))
    reader = reader_of(path)
    list(reader.frames(lambda _: None))
    skipped, emptied = reader.notices()
    assert "no record: 1" in skipped
    assert "hba1c_pct (2)" in emptied
