"""What a site can add to extraction: its own phrases, and corrected notes."""

import json
import re
import stat

import polars as pl
import pytest
from support import add_notes, command, refusal

from scoring.errors import NightroundsError
from scoring.jobs.corrections import export_notes, import_notes
from scoring.jobs.extract import extract
from scoring.jobs.train import train
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.rules import Rules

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
    [version] = train(trained.connection, trained.settings, ["notes"], activate=True).done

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


def test_extract_shows_a_note_or_gives_json(trained, tmp_path):
    (tmp_path / "note.txt").write_bytes("\ufeff😀\r\n[red]Had an MI. BP 150/90.".encode())
    shown = trained.command("extract", tmp_path / "note.txt").stdout
    assert "[red]Had an [[MI]]. [[BP 150/90]]." in shown
    assert "150/90 mmHg (abnormal)" in shown

    given = json.loads(trained.command("extract", tmp_path / "note.txt", "--json").stdout)
    assert [m["start_offset"] for m in given["mentions"]] == [15, 19]
    assert given["cvd_probability"] > 0.8


def test_extract_uses_the_sites_lexicon_before_any_training(empty, tmp_path):
    (tmp_path / "nightrounds.toml").write_text("lexicon = 'ours.toml'")
    (tmp_path / "ours.toml").write_text(
        "[[terms]]\nfactor = 'diabetes'\nphrases = ['the sugar{|s}']"
    )
    (tmp_path / "note.txt").write_text("Denies the sugars.")
    done = command("extract", "note.txt", cwd=tmp_path, NIGHTROUNDS_DATABASE_URL=empty.url)
    assert "the sugars diabetes statement absent" in " ".join(done.stdout.split())
    assert "lexicon alone" in done.stderr


def test_a_site_can_add_cues_and_words_and_take_a_phrase_away():
    ours = """
    words.kin = ["nana"]
    terms = [{phrases = ["DM"]}]
    cues = [{assertion = "absent", ahead = 2, phrases = ["nix"]}]
    """
    mentions = Rules(Lexicon.shipped(ours))(pl.Series(["DM. Nix HTN. Nana has CKD."]))
    assert mentions["text", "assertion", "subject"].rows() == [
        ("HTN", "absent", "patient"),
        ("CKD", "present", "relative"),
    ]


@pytest.mark.parametrize(
    ("ours", "cause"),
    [
        ("terms = [{factor = 'asthma', phrases = ['x']}]", "terms.factor"),
        ("terms = [{factor = 'ckd', phrase = ['x']}]", "terms.phrase"),
        ("terms = [{factor = 'ckd', phrases = ['{a|b']}]", "stray brace"),
        ("terms = [{factor = 'ckd', phrases = ['<kin> <kin> <kin>']}]", "stands for over"),
        ("terms = [{factor = 'ckd', kind = 'reading', phrases = ['egfr']}]", "needs a measure"),
        ("[terms]\nfactor = 'ckd'", r"write \[\[terms\]\]"),
        ("[[terms]", "line 1"),
    ],
)
def test_a_bad_lexicon_is_refused_with_the_cause(ours, cause):
    with pytest.raises(NightroundsError, match=cause):
        Rules(Lexicon.shipped(ours))
