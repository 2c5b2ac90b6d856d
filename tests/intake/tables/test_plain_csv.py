import polars as pl
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring.contract.sources import PATIENTS
from scoring.errors import NightroundsError
from scoring.intake.tables import delimited, formats
from scoring.intake.tables.files import ImportOptions, SourceFile

CELLS = st.text(st.sampled_from(list('a1 ,;"\n\r#\\é')), max_size=4)


@settings(max_examples=150)
@given(st.lists(st.lists(CELLS, min_size=2, max_size=3), max_size=5), st.booleans(), st.booleans())
def test_the_fast_reader_and_the_careful_one_agree(tmp_path, monkeypatch, rows, quoted, crlf):
    def cell(text):
        return '"' + text.replace('"', '""') + '"' if quoted else text

    def read():
        try:
            return pl.concat(part.frame for part in formats.cells_of(file)).rows()
        except NightroundsError as error:
            return str(error)

    lines = ["patient_id,clinic,race", *["a,b,c"] * 31, *(",".join(map(cell, r)) for r in rows), ""]
    file = SourceFile(tmp_path / "patients.csv", PATIENTS, ImportOptions())
    file.path.write_bytes(("\r\n" if crlf else "\n").join(lines).encode())
    with monkeypatch.context() as patch:
        patch.setattr(delimited, "CHARACTERS_PER_FRAME", 3)
        fast = read()
        patch.setattr(delimited, "plain_rows", lambda *_: None)
        assert fast == read()
