import csv
import stat

import polars as pl
import pytest
from openpyxl import load_workbook

from scoring.errors import NightroundsError
from scoring.jobs.export import export
from scoring.jobs.training.versions import export_version

AWKWARD = ["=1+1", "+44 clinic", "-north", "@home", "http://example.org", "00123", "诊所"]


def test_an_export_keeps_text_as_text_and_numbers_as_numbers(scored, tmp_path):
    for number, name in enumerate(AWKWARD, start=1):
        scored.rows(
            "UPDATE ehr.patients SET clinic = %s WHERE patient_id = %s", name, f"demo-{number:07}"
        )
    for ending in ("csv", "xlsx", "parquet"):
        assert export(scored.connection, "patient_risk", tmp_path / f"risk.{ending}") == 61
        assert stat.S_IMODE((tmp_path / f"risk.{ending}").stat().st_mode) == 0o600

    frame = pl.read_parquet(tmp_path / "risk.parquet").sort("patient_id")
    assert frame.rows() == scored.rows(
        'SELECT * FROM reporting.patient_risk ORDER BY patient_id COLLATE "C"'
    )
    with (tmp_path / "risk.csv").open(encoding="utf-8-sig") as file:
        clinics = {row["clinic"] for row in csv.DictReader(file)}
    assert {*(f"'{name}" for name in AWKWARD[:4]), *AWKWARD[4:]} <= clinics
    columns = {
        head.value: cells for head, *cells in load_workbook(tmp_path / "risk.xlsx").active.columns
    }
    assert set(AWKWARD) <= {
        c.value for c in columns["clinic"] if c.data_type == "s" and not c.hyperlink
    }
    assert sum(c.value or 0 for c in columns["stroke_probability"]) == pytest.approx(
        frame["stroke_probability"].sum()
    )


def test_every_view_exports_also_when_empty(scored, empty, tmp_path):
    views = scored.rows("SELECT viewname FROM pg_views WHERE schemaname = 'reporting'")
    for database in (scored, empty):
        for (view,) in views:
            rows = export(database.connection, view, tmp_path / "out.parquet")
            assert rows == database.value(f"SELECT count(*) FROM reporting.{view}")


@pytest.mark.parametrize(
    ("view", "name", "cause"),
    [
        ("ehr.notes", "a.csv", "There is no view"),
        ("current_risk", "a.txt", "ends in .csv"),
        ("current_risk", "nowhere/a.csv", "cannot be written"),
    ],
)
def test_a_bad_export_is_refused_and_leaves_nothing(empty, tmp_path, view, name, cause):
    with pytest.raises(NightroundsError, match=cause):
        export(empty.connection, view, tmp_path / name)
    assert list(tmp_path.iterdir()) == []


def test_an_exported_version_is_for_its_owner_alone(trained, tmp_path):
    export_version(trained.connection, "claims-1", tmp_path / "version.zip")
    assert stat.S_IMODE((tmp_path / "version.zip").stat().st_mode) == 0o600
