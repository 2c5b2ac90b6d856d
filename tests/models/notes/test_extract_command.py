"""`extract`, which reads one note and stores nothing."""

import json

from support import command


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
