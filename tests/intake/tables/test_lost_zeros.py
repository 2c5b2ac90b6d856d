import polars as pl
import pytest
from table_files import REQUIRED, read

from scoring.errors import NightroundsError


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
