"""The section and the cue that a mention is shown with."""

import pytest
from note_formats import mentions


@pytest.mark.parametrize(
    ("text", "section", "cue"),
    [
        ("Has diabetes.", None, None),
        ("ROS: Denies diabetes.", "review_of_systems", "Denies"),
        ("Family history:\n- cancer\n- diabetes", "family_history", "Family history"),
        ("Dr Quixote: her mother has no diabetes.", "other", "has no; mother"),
        ("既往史：否認糖尿病。", "past_history", "否認"),
    ],
)
def test_the_section_and_the_cue_are_named(text, section, cue):
    assert mentions(text)["section", "cue"].rows() == [(section, cue)]
