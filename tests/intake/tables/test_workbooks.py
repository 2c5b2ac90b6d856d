from datetime import date

import pytest
from table_files import REQUIRED, read
from xlsxwriter import Workbook

from scoring.errors import NightroundsError


@pytest.fixture
def excel_cell(tmp_path):
    def excel_cell(place, value, number_format="General", **options):
        table, name = place.split(".")
        path, row = tmp_path / f"{table}.xlsx", REQUIRED[table] | {name: ""}
        with Workbook(path, options) as book:
            sheet = book.add_worksheet()
            sheet.write_row(0, 0, row)
            sheet.write_row(1, 0, row.values())
            style = book.add_format({"num_format": number_format})
            sheet.write(1, list(row).index(name), value, style)
        return read(path)[name].to_list()[0]

    return excel_cell


@pytest.mark.parametrize(
    ("place", "number", "number_format", "value"),
    [
        ("claims.diagnosis_codes", 41.01, "000.00", ["041.01"]),
        ("claims.diagnosis_codes", 41.01, "000.0", ["041.01"]),
        ("claims.diagnosis_codes", 38.9, "000.0#", ["038.9"]),
        ("claims.diagnosis_codes", 42, "000.##", ["042"]),
        ("claims.diagnosis_codes", 250, "0.00", ["250.00"]),
        ("claims.diagnosis_codes", 4101, "00000", ["04101"]),
        ("claims.diagnosis_codes", 4101, r"000\.00", ["041.01"]),
        ("claims.diagnosis_codes", 41.01, "[Blue]000.00_);[Red](000.00)", ["041.01"]),
        ("claims.diagnosis_codes", 45.82, '"V"00.00', ["V45.82"]),
        ("claims.diagnosis_codes", 401.9, "General", ["401.9"]),
        ("claims.diagnosis_codes", 4019, "General", ["4019"]),
        ("claims.diagnosis_codes", 44054006, "General", ["44054006"]),
        ("claims.drug_codes", 71015523, "00000-0000-00", ["00071-0155-23"]),
        ("patients.patient_id", 7, "00000;@", "00007"),
        ("patients.patient_id", 7.1, "000.00", "007.10"),
        ("patients.patient_id", 12345678, r"000\-00\-0000", "012-34-5678"),
        ("patients.patient_id", 1234567, "#,##0.00", "1234567"),
        ("patients.patient_id", 1234567, "0.00E+00", "1234567"),
        ("patients.patient_id", 1.125, "General", "1.125"),
        ("patients.clinic", 7, "000", "007"),
        ("visits.bmi", 27.125, "0.0", 27.125),
        ("visits.hba1c_pct", 0.061, "0.0%", 6.1),
        ("visits.weight_kg", 180, '0.0" lb"', 81.6466),
        ("visits.visit_date", 43894.75, "General", date(2020, 3, 4)),
    ],
)
def test_an_excel_number_is_read_as_it_is_shown(excel_cell, place, number, number_format, value):
    assert excel_cell(place, number, number_format) == value


def test_a_date_serial_follows_its_workbooks_calendar(excel_cell):
    assert excel_cell("visits.visit_date", 42432, date_1904=True) == date(2020, 3, 4)


@pytest.mark.parametrize("number", [250, 434.9, 389, 4111, 41.01])
def test_an_excel_code_that_may_have_lost_zeros_is_refused(excel_cell, number):
    with pytest.raises(NightroundsError, match=r"row 2, column diagnosis_codes.*zeros"):
        excel_cell("claims.diagnosis_codes", number)
