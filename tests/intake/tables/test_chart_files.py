"""Files of conditions, medications and observations."""

from datetime import datetime

import pytest
from openpyxl import Workbook
from table_files import read

from scoring.errors import NightroundsError

CONDITIONS = "patient_id,condition_date,code_system,code\n"


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


def test_a_rows_content_is_its_key_however_the_file_is_laid_out(tmp_path):
    plain = f"{CONDITIONS}p,2020-03-04,icd10cm,I10\np,2020-03-05,icd10cm,I10\n"
    other = "Code;Status;Patient ID;Code system;Condition date\n I10;Active;p;ICD10CM;4 Mar 2020\n"
    first, second = read(written(tmp_path, "conditions.csv", plain))["condition_id"]
    [again] = read(written(tmp_path, "conditions.csv", other))["condition_id"]
    assert first == again != second


def test_a_code_keeps_its_meaning(tmp_path):
    rows = "p,2020-03-04,icd9cm,648.0\np,2020-03-04,snomed,44054006.0\np,2020-03-04,,NULL\n"
    codes = read(written(tmp_path, "conditions.csv", CONDITIONS + rows))["code"]
    assert codes.to_list() == ["648.0", "44054006", None]


def test_a_workbook_gives_what_was_typed(tmp_path):
    book = Workbook()
    book.active.append(["patient_id", "observation_date", "code", "value", "setting"])
    # What Excel makes of 4548-4 and 6.5%.
    book.active.append(["p", "2020-03-04", datetime(4548, 4, 1), 0.065, "ED"])
    book.active["D2"].number_format = "0.0%"
    book.save(tmp_path / "observations.xlsx")
    rows = read(tmp_path / "observations.xlsx")["code", "value", "setting"]
    assert rows.rows() == [("4548-4", "6.5", "emergency")]


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("conditions", f"{CONDITIONS}p,2020-03-04,icd9cm,4112", "line 2, column code: .* zeros"),
        ("observations", "patient_id,observation_date,code\np,2020-03-04,Apr-48", "made a date"),
        ("medications", "patient_id,start_date\np,2020-03-04", "no column code or name"),
        ("medications", "patient_id,start_date,code,name\np,2020-03-04,,", "a code or a name"),
    ],
)
def test_a_fault_is_named(tmp_path, name, text, fault):
    with pytest.raises(NightroundsError, match=fault):
        read(written(tmp_path, f"{name}.csv", text))
