import re

from calling import call

from scoring.jobs.approval.report import report
from scoring.jobs.training.train import train


def test_the_report_stands_alone_names_no_patient_and_keeps_text_as_text(busy, tmp_path):
    busy.rows("UPDATE ehr.patients SET clinic = '<script>alert(1)</script>'")
    assert train(busy.connection, busy.settings, ["exams"], activate=True).failed == {}
    report(busy.connection, busy.settings, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()

    assert "&lt;script&gt;alert(1)" in page
    assert "<script" not in page
    assert "demo-" not in page
    assert not re.findall(r'(?:src|href)="[^#]|url\([^#]|@import', page)
    for part in (
        "ROC curve",
        "Calibration",
        "already diagnosed",
        "Drift",
        "Training data",
        "exams-2",
    ):
        assert part in page


def test_a_report_before_any_training_says_so(empty, tmp_path):
    assert call("report", "--out", tmp_path / "r.html", on=empty).returncode == 0
    assert "No version has been trained yet" in (tmp_path / "r.html").read_text()
