"""Exporting notes for review, importing the corrections, and learning from them."""

import re
import stat

import pytest
from support import add_notes, refusal

from scoring.errors import NightroundsError
from scoring.jobs.corrections import export_notes, import_notes
from scoring.jobs.extract import extract
from scoring.jobs.training.train import train

LEADS = ["Knee pain.", "Cough today.", "Here for review.", "Back ache.", "Feels tired."]
NOTE = "{} He has the sugars.\r\nNix hypertension. Leaflet titled obesity. 😀 Has CKD."


@pytest.fixture
def exported(trained, tmp_path):
    trained.rows("TRUNCATE ehr.notes")
    add_notes(trained, [NOTE.format(lead) for lead in LEADS * 2])
    trained.run("notes")
    assert export_notes(trained.connection, trained.settings, tmp_path / "brat", 50, []) == 10
    return tmp_path / "brat"


def found(database, text):
    mentions = extract(database.connection, database.settings, text).mentions
    return [(m["text"], m["factor"], m["assertion"]) for m in mentions]


def test_corrections_are_learned_and_measured(trained, exported):
    unseen = "A rash. Known to have the sugars. Nix hypertension. Leaflet titled obesity."
    assert found(trained, unseen) == [
        ("hypertension", "hypertension", "present"),
        ("obesity", "obesity", "present"),
    ]
    for path in exported.glob("*.ann"):
        at = path.with_suffix(".txt").read_text().index("the sugars")
        lines = path.read_text().replace("assertion T1 present", "assertion T1 absent")
        lines = re.sub(r"T2\t.*\n", "", lines) + f"T9\tdiabetes {at} {at + 10}\tthe sugars\n"
        # As Notepad would save it.
        path.write_text(lines, encoding="utf-8-sig", newline="\r\n")

    assert (
        "10 corrected notes, with 30 mentions"
        in trained.command("corrections", "import", exported).stdout
    )
    trained.rows("UPDATE ehr.notes SET text = 'Edited.' WHERE note_id = '0'")
    [version] = train(trained.connection, trained.settings, ["notes"]).done
    trained.command("models", "activate", version.model_version)

    assert found(trained, unseen) == [
        ("the sugars", "diabetes", "present"),
        ("hypertension", "hypertension", "absent"),
    ]
    assert found(trained, "The man has obesity and hypertension. Check sugars daily.")[1:] == [
        ("obesity", "obesity", "present"),
        ("hypertension", "hypertension", "present"),
    ]
    assert version.card.remarks[1:] == [
        "Corrected notes learned from: 7.",
        "Corrections left out, as their notes have changed or gone: 1.",
        "On 2 corrected notes kept back, BiLSTM-CRF: span F1 1.000, or 1.000 with assertion and "
        "subject; rules alone: span F1 0.667, or 0.333 with assertion and subject.",
    ]


def test_an_export_is_private_and_overwrites_nothing(trained, exported):
    assert {stat.S_IMODE(p.stat().st_mode) for p in (exported, exported / "0.txt")} == {
        0o700,
        0o600,
    }
    assert "Name a new folder" in refusal(trained.command("corrections", "export", exported))


def test_a_note_id_is_no_path_and_a_correction_can_be_revised(trained, exported, tmp_path):
    trained.rows("UPDATE ehr.notes SET note_id = '../a b.c' WHERE note_id = '0'")
    export_notes(trained.connection, trained.settings, tmp_path / "one", 1, ["../a b.c"])
    [path] = (tmp_path / "one").glob("*.ann")
    path.write_text("")
    assert import_notes(trained.connection, trained.settings, tmp_path / "one") == (1, 0)

    export_notes(trained.connection, trained.settings, tmp_path / "again", 1, ["../a b.c"])
    assert (tmp_path / "again" / path.name).read_text() == ""


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("3.ann", "T9\tasthma 0 4\tBack", "3.ann, line 16: the factor must be one of"),
        ("3.ann", "T9\tckd 1 5\tBack", "does not have this text at its offsets"),
        ("3.ann", "T1\tckd 0 4\tBack", "uses the id T1 a second time"),
        ("3.ann", "A99\tassertion T1 maybe", "present, possible, absent"),
        ("3.ann", "diabetes is missing", "neither a mention"),
        ("3.txt", "An addendum.", "differs from the stored note"),
        ("99.ann", "", "named after no note"),
    ],
)
def test_a_bad_file_is_named_and_nothing_is_stored(trained, exported, name, line, cause):
    with (exported / name).open("a") as file:
        file.write(line)
    with pytest.raises(NightroundsError, match=cause):
        import_notes(trained.connection, trained.settings, exported)
    assert trained.rows("SELECT FROM nightrounds.corrections") == []


def test_the_doubtful_note_is_exported_first(trained, tmp_path):
    trained.rows("TRUNCATE ehr.notes")
    usual = ["Has diabetes. Takes metformin for it.", "Knee pain after a fall."] * 15
    add_notes(trained, ["Has the sugars. Takes metformin for it.", " ", *usual])
    trained.run("notes")
    trained.command("corrections", "export", tmp_path, "--notes", 1)
    assert [path.name for path in tmp_path.glob("*.ann")] == ["0.ann"]
