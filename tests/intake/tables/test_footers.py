import polars as pl
import pytest
from table_files import REQUIRED, read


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
