import polars as pl
import pytest

from scoring.contract.cells.values import read_cells
from scoring.contract.sources import CLAIMS


@pytest.mark.parametrize("name", ["claim_id", "start_date", "paid_amount", "diagnosis_codes"])
def test_a_plain_cell_means_the_same_beside_an_odd_one(name):
    for text in ("", "007", "1.0", "-2.5", "1.234", "2020-02-29", "2021-02-29", "I10 E11.9", "NA"):
        alone, beside = (read_cells(CLAIMS[name], pl.Series(c)) for c in ([text], [text, "? ?"]))
        assert alone.row(0) == beside.row(0) or (alone["empty"][0] and beside["empty"][0])
