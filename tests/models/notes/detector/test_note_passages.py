"""The reasons for a note's probability."""

import json

from support import notes


def test_the_reasons_are_the_passages_that_the_score_rests_on(scorers):
    passage = "He had a myocardial infarction in 2001."
    text = f"Knee pain. His father had a stroke. {passage} Denies diabetes."
    made = scorers["notes"](notes([text, text.replace(passage, "")]))

    assert made.scores["category_label"].to_list() == ["likely", "unlikely"]
    assert made.passages["note_id", "start_offset", "text"].row(0) == ("0", 36, passage)
    assert "infarction" not in made.scores["reasons"][0]
    assert json.loads(made.scores["reasons"][0])[0]["value"] == "coronary"
