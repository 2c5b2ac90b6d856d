"""What a file's cells are read as, with no database."""

import gzip
import tracemalloc
from datetime import date
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import pytest
from xlsxwriter import Workbook

from scoring.errors import NightroundsError
from scoring.intake.tables.files import ImportOptions, find_files
from scoring.intake.tables.reader import TableReader

REQUIRED = {
    "patients": {"patient_id": "p1"},
    "coverage": {"patient_id": "p1", "start_date": "2020-03-04"},
    "visits": {"visit_id": "v1", "patient_id": "p1", "visit_date": "2020-03-04"},
    "notes": {"note_id": "n1", "patient_id": "p1", "note_date": "2020-03-04", "text": "Well."},
    "claims": {"claim_id": "c1", "patient_id": "p1", "start_date": "2020-03-04"},
    "drug_map": {"drug_system": "ndc", "drug_code": "1", "atc": "C10AA05"},
}
NOTE_START = "note_id,patient_id,note_date,text\nn,p,2020-03-04,"


def reader_of(path):
    [file], _ = find_files([path], ImportOptions())
    return TableReader(file)


def read(path):
    return pl.concat(reader_of(path).frames(lambda _: None))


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


@pytest.mark.parametrize(
    ("kind", "system", "intact", "stripped"),
    [("diagnosis", "ICD-9", "04112", "4112"), ("drug", "ndc", "00071015523", "71015523")],
)
def test_lost_zeros_are_told_from_a_slip_and_from_another_system(
    tmp_path, kind, system, intact, stripped
):
    def rows_read(system, codes):
        columns = {f"{kind}_system": system, f"{kind}_codes": codes}
        pl.DataFrame(REQUIRED["claims"] | columns).write_csv(tmp_path / "claims.csv")
        return read(tmp_path / "claims.csv").height

    assert rows_read(system, [intact] * 200 + [stripped]) == 201
    assert rows_read("local", [stripped]) == 1
    with pytest.raises(NightroundsError, match=r"line 202.*leading zeros"):
        rows_read(system, [intact] * 200 + [stripped] * 10)


def printed(tool, header, row):
    match tool:
        case "psql":
            ruler = "+".join("-" * 12 for _ in header)
            return [" | ".join(header), ruler, " | ".join(row), "(1 row)", "", "Time: 0.4 ms"]
        case "sqlcmd":
            ruler = ",".join("-----" for _ in header)
            return [",".join(header), ruler, ",".join(row), "", "(1 rows affected)"]
        case "mysql":
            ruler = "+" + "------+" * len(header)
            head, body = (f"| {' | '.join(cells)} |" for cells in (header, row))
            return [ruler, head, ruler, body, ruler, "1 row in set (0.00 sec)"]
        case _:
            gaps = "," * len(header)
            totals = [f"p1 Total{gaps}", f"Grand Total{gaps}12.5", "合计", f"Total: 1{gaps}"]
            return [",".join([*header, "other"]), ",".join([*row, ""]), *totals]


@pytest.mark.parametrize("tool", ["psql", "sqlcmd", "mysql", "spreadsheet"])
@pytest.mark.parametrize("table", REQUIRED)
def test_rulers_and_footers_are_no_records(tmp_path, table, tool):
    record, path = REQUIRED[table], tmp_path / f"{table}.csv"
    path.write_text("\n".join(printed(tool, list(record), list(record.values()))) + "\n")
    rows = read(path).select(pl.col(list(record)).cast(pl.String).str.strip_chars())
    assert rows.to_dicts() == [record]


def test_a_record_that_looks_a_little_like_a_footer_is_kept(tmp_path):
    path = tmp_path / "patients.csv"
    path.write_text("clinic,patient_id,sex\nTotal,12,\n,Total,F\n---,-7,\n,total7,\n")
    assert read(path)["patient_id"].to_list() == ["12", "Total", "-7", "total7"]


@pytest.mark.parametrize("name", ["visits.zip", "visits.csv.zip", "export.zip", "visits.csv"])
def test_an_archive_is_refused_as_one(tmp_path, name):
    with ZipFile(tmp_path / name, "w") as archive:
        archive.writestr("visits.csv", "visit_id,patient_id,visit_date\n")
    for path in (tmp_path / name, tmp_path):
        with pytest.raises(NightroundsError, match=r"archive.*Unpack"):
            read(path)


def write_note(path, pieces):
    """A note whose text comes in pieces, so that it need not fit in memory."""
    if path.suffix == ".gz":
        with gzip.open(path, "wt", compresslevel=1) as file:
            file.writelines([NOTE_START, *pieces, "\n"])
    elif path.suffix == ".parquet":
        pl.DataFrame([REQUIRED["notes"] | {"text": "".join(pieces)}]).write_parquet(path)
    else:
        with Workbook(path.with_stem("small")) as book:
            pl.DataFrame([REQUIRED["notes"]]).write_excel(book)
        with (
            ZipFile(path.with_stem("small")) as small,
            ZipFile(path, "w", ZIP_DEFLATED, compresslevel=1) as large,
        ):
            for name in small.namelist():
                before, found, after = small.read(name).partition(b"Well.")
                with large.open(name, "w") as part:
                    part.write(before)
                    part.writelines(piece.encode() for piece in pieces if found)
                    part.write(after)


@pytest.mark.parametrize("ending", ["csv.gz", "xlsx", "parquet"])
def test_a_cell_may_be_as_long_as_the_limit_and_no_longer(tmp_path, ending):
    path = tmp_path / f"notes.{ending}"
    write_note(path, ["a" * 19_999_999, "é"])
    assert read(path)["text"].str.len_chars().to_list() == [20_000_000]
    write_note(path, ["a" * 20_000_001])
    with pytest.raises(NightroundsError, match="20,000,000 characters"):
        read(path)


@pytest.mark.parametrize(
    ("ending", "start", "end"),
    [("csv.gz", "", "a"), ("csv.gz", '"', "a"), ("csv.gz", '"', "\n"), ("xlsx", "", "a")],
)
def test_a_huge_cell_is_refused_before_it_is_in_memory(tmp_path, ending, start, end):
    path = tmp_path / f"notes.{ending}"
    write_note(path, [start, *["a" * 1_000_000 + end] * 300, start])
    tracemalloc.start()
    try:
        with pytest.raises(NightroundsError, match="20,000,000 characters"):
            read(path)
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 300_000_000


def test_a_huge_parquet_cell_is_refused_before_it_is_unpacked(tmp_path, monkeypatch):
    monkeypatch.setattr("scoring.intake.tables.parquet.MAX_PAGE_BYTES", 2_000_000)
    path = tmp_path / "notes.parquet"
    notes = pl.DataFrame(REQUIRED["notes"] | {"text": [f"{n:01000}" for n in range(5000)]})
    notes.write_parquet(path, data_page_size=100_000)
    assert read(path).height == 5000
    write_note(path, ["a" * 3_000_000])
    with pytest.raises(NightroundsError, match=r"column text.*page"):
        reader_of(path)
