"""Offsets, and the notes that cannot be read."""

from hypothesis import given
from hypothesis import strategies as st
from note_formats import as_html, as_rtf
from support import notes

from scoring.contract.vocabulary.factors import MAX_CHARACTERS


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=4))
def test_offsets_are_code_points_of_the_stored_text(scorers, noises):
    texts = [f"{noise}\n\n(糖尿病) {noise}" for noise in noises]
    made = scorers["notes"](notes(texts + noises))
    assert made.scores.height == 2 * len(texts)
    found = set(made.details["mentions"]["note_id", "start_offset", "end_offset", "text"].rows())
    assert found >= {(str(n), len(x) + 3, len(x) + 6, "糖尿病") for n, x in enumerate(noises)}


def test_empty_and_overlong_notes_get_a_reason(scorers):
    long = "No cough today. " * 20_000 + "Has diabetes."
    made = scorers["notes"](notes(["", " \n-<br>", "x" * (MAX_CHARACTERS + 1), long]))
    assert made.scores.sort("subject_id")["reason"].to_list() == [
        "empty note",
        "empty note",
        "note longer than 1,000,000 characters",
        None,
    ]
    assert made.details["mentions"]["start_offset"].to_list() == [long.index("diabetes")]


def test_a_page_with_nothing_on_it_is_empty(scorers):
    pages = [as_rtf(""), as_html(""), "\\.br\\" * 2, as_rtf("Cough")]
    reasons = scorers["notes"](notes(pages)).scores.sort("subject_id")["reason"]
    assert reasons.to_list() == ["empty note"] * 3 + [None]
