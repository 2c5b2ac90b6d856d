"""The reasons for a note's probability."""

import json

from support import notes

from scoring.models import MODELS


def test_the_reasons_are_the_passages_that_the_score_rests_on(scorers):
    passage = "He had a myocardial infarction in 2001."
    text = f"Knee pain. His father had a stroke. {passage} Denies diabetes."
    made = scorers["notes"](notes([text, text.replace(passage, "")]))

    assert made.scores["category_label"].to_list() == ["likely", "unlikely"]
    assert made.details["passages"]["note_id", "start_offset", "text"].row(0) == ("0", 36, passage)
    assert "infarction" not in made.scores["reasons"][0]
    assert json.loads(made.scores["reasons"][0])[0]["value"] == "coronary"


def test_a_denial_is_no_reason_whatever_the_network_makes_of_it(artifacts):
    scorer = MODELS["notes"].load(artifacts["notes"])
    scorer.card = scorer.card.model_copy(update={"starters": {}})
    scorer.detector.own.data[1:] = 9
    made = scorer(notes(["Denies stroke. No family history of stroke. Has diabetes."]))
    assert made.details["passages"]["text"].to_list() == ["Has diabetes."]
