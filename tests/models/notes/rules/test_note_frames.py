"""A sentence's frame decides who has a disease, whichever fills it. All are model-written."""

import re
from itertools import product
from pathlib import Path

import pytest
from note_formats import statuses

ENGLISH = {"disease": ["diabetes", "HTN"], "cvd": ["CHF", "stroke", "CAD"]}
CHINESE = {"disease": ["糖尿病", "高血压"], "cvd": ["冠心病", "脑梗死"]}

NAMES = ["diabetes mellitus type 2", "DM2", "HTN", "CKD stage 3", "CKD 2", "stroke", "smoking"]
DENIALS = ["No {}", "Denies {}", "PMH: no {}", "Denies: {}", "Denies asthma, {}", "1. Never {}"]
STATEMENTS = ["{}", "PMH: {}", "Pain: no\n{}", "Denies cough but has {}", "58M with {}"]
# Many of these could be the answer in a form.
ENDINGS = ["", ".", " in the past.", " previously.", " now.", " present.", ", asthma.", " (2019)."]


def is_present(found):
    return any(found[name] == "present" for name in found.keys() - {"family_history_cvd"})


def filled(frame):
    names = CHINESE if re.search("[一-鿿]", frame) else ENGLISH
    slot = "cvd" if "{cvd}" in frame else "disease"
    return [frame.format(**{slot: name}) for name in names[slot]]


@pytest.mark.parametrize(
    ("file", "stated"), [("frames_stated", True), ("frames_not_stated", False)]
)
def test_each_frame_means_the_same_for_any_disease(file, stated):
    frames = Path(__file__).with_name(f"{file}.txt").read_text("utf-8").splitlines()
    texts = [text for frame in frames for text in filled(frame)]
    assert len(texts) > 200
    results = zip(texts, statuses(texts), strict=True)
    assert [text for text, found in results if is_present(found) != stated] == []


@pytest.mark.parametrize(("openings", "stated"), [(STATEMENTS, True), (DENIALS, False)])
@pytest.mark.parametrize("case", [str, str.upper])
def test_the_end_of_a_sentence_undoes_neither_a_statement_nor_a_denial(openings, stated, case):
    parts = product(openings, NAMES, ENDINGS)
    texts = [case(opening.format(name) + ending) for opening, name, ending in parts]
    results = zip(texts, statuses(texts), strict=True)
    assert [text for text, found in results if is_present(found) != stated] == []
