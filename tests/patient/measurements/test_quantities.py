import polars as pl
import pytest
from polars.testing import assert_frame_equal

from scoring.contract.sources import VISITS
from scoring.patient.measurements.quantities import read_numbers, read_plain_numbers

PLAIN = ["0", "5", "007", "98.6", "5.55", "1.23456", "-3"]
OTHERS = ["1.234", "5,5", "<5", "6.8 H", "", "80 kg"]


@pytest.mark.parametrize("about", ["temperature_c", "weight_kg", "glucose_mg_dl", "hba1c_pct"])
def test_a_plain_number_is_read_as_it_would_be_among_other_values(about):
    column = VISITS[about]
    units = [*column.measurement.conversions][-3:]
    reports = (
        pl.DataFrame({"value": PLAIN + OTHERS})
        .join(pl.DataFrame({"unit": [*units, "", "furlongs"]}), how="cross")
        .with_columns(about=pl.lit(about), implied_unit=pl.lit(column.measurement.ucum))
        .with_row_index("report")
    )

    plain, others = read_plain_numbers(reports)

    assert (plain.height, others.height) == (28, reports.height - 28)
    expected = read_numbers(column, reports).join(plain, on="report", how="semi").drop("fault")
    assert_frame_equal(plain, expected, check_row_order=False, check_exact=True)
