import gzip
import tracemalloc
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
import pytest
from table_files import REQUIRED, read, reader_of
from xlsxwriter import Workbook

from scoring.errors import NightroundsError

NOTE_START = "note_id,patient_id,note_date,text\nn,p,2020-03-04,"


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
