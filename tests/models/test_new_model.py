"""A fourth model is one new folder."""

import shutil
from pathlib import Path

from nights import views
from support import ROOT, hospital

NOTE_VIEWS = ("note_scores", "note_mentions", "note_passages", "patient_factors")
HIGHEST = """
SELECT patient_id, round(max(probability)::numeric, 4) FROM reporting.{}
WHERE outcome = 'obesity' AND probability IS NOT NULL GROUP BY 1 ORDER BY 1
"""


def test_a_model_in_one_folder_trains_runs_and_shows_beside_the_notes_model(trained, tmp_path):
    for folder in ("scoring", "sql", "migrations"):
        shutil.copytree(ROOT / folder, tmp_path / folder)
    shutil.copytree(Path(__file__).with_name("toy"), tmp_path / "scoring/models/toy")

    def nightrounds(*arguments):
        done = trained.launch(*arguments, PYTHONPATH=tmp_path)
        assert done.returncode == 0, done.stdout + done.stderr
        return " ".join(done.stdout.split())

    trained.replace_records(hospital(400, seed=3).records)
    trained.run()
    of_notes = views(trained, NOTE_VIEWS)

    assert "obesity:" in nightrounds("check")
    nightrounds("train", "toy", "--activate")
    nightrounds("run", "toy")

    assert views(trained, NOTE_VIEWS) == of_notes
    listed = trained.rows("SELECT source, outcome, record_id FROM reporting.record_scores")
    assert sorted(listed) == sorted(
        trained.rows("SELECT 'visits', 'obesity', visit_id FROM ehr.visits")
        + trained.rows("SELECT 'notes', 'cvd', note_id FROM ehr.notes")
    )
    scored = trained.rows(HIGHEST.format("current_risk"))
    assert len(scored) > 100
    assert set(scored) <= set(trained.rows(HIGHEST.format("record_scores")))
    unscored = dict(
        trained.rows(
            "SELECT patient_id, reason FROM reporting.not_scored WHERE outcome = 'obesity'"
        )
    )
    assert "no visits as of the last run" in unscored.values()
    everyone = [patient for (patient,) in trained.rows("SELECT patient_id FROM ehr.patients")]
    assert sorted([*dict(scored), *unscored]) == sorted(everyone)

    explained = nightrounds("explain", scored[0][0])
    assert "obesity:" in explained
    assert "None" not in explained
    assert "toy-1" in nightrounds("status")
    nightrounds("report", "--out", tmp_path / "report.html")
    assert "To show how a model is added." in (tmp_path / "report.html").read_text()
