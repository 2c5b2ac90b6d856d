"""However a note is stored, it says the same, and its mentions point into what was stored."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from note_formats import FORMATS, as_rtf, mentions, plain_notes, statuses, wrapped

from scoring.models.notes.text.structure.plain import Plain
from scoring.models.notes.text.tokenizer import tokenize

ENGLISH = [
    "She has a long history of obstructive sleep apnea and uses her machine every night.",
    "He denies chest pain, palpitations, leg swelling, diabetes or high blood pressure.",
    "Her father had a myocardial infarction at 52, and her mother has Type 2 DM and HLD.",
    "As far as the nurse knows, this 58-year-old man does not smoke.",
    "There is no evidence of chronic kidney disease on the labs from Dr. Lee.",
    "He is an ex-smoker who drinks 4-6 beers per night.",
    "The risks of surgery, including bleeding, heart attack and stroke, were discussed.",
    "The echo showed severe pulmonary hypertension.",
    "Her other problems are morbid obesity, GERD, HTN and possible atherosclerosis.",
]
CHINESE = [
    "患者既往体健，平素生活规律，否认肝炎、结核等传染病史，否认高血压、糖尿病病史。",
    "吸烟30年，每日约20支，每天饮白酒一百五十毫升。",
    "其父亲患有冠心病及高脂血症，母亲体健。",
    "超声提示肺动脉高压，双侧颈动脉粥样硬化伴斑块形成。",
    "体型偏胖，夜间打鼾，不能排除睡眠呼吸暂停。",
]
# Wrapping still changes a few of forms_and_prose_read, which benchmarks/wrapping.py counts.
WHOLE_NOTES = plain_notes("emr_layouts_read", "hospital_notes_read", "whole_notes_read")


def paragraphs(sentences, space):
    chosen = st.lists(st.sampled_from(sentences), min_size=2, max_size=5, unique=True)
    return st.lists(chosen.map(space.join), min_size=1, max_size=3).map("\n\n".join)


PROSE = paragraphs(ENGLISH, " ") | paragraphs(CHINESE, "")
SAVED = st.tuples(PROSE, st.integers(40, 120), st.sampled_from(sorted(FORMATS)))


@settings(max_examples=8)
@given(st.lists(SAVED, min_size=25, max_size=25))
def test_wrapping_a_note_and_saving_it_in_any_format_changes_no_factor(cases):
    saved = [FORMATS[name](wrapped(text, width)) for text, width, name in cases]
    assert statuses(saved) == statuses([text for text, _, _ in cases])


def test_whole_notes_say_the_same_in_every_format():
    notes = WHOLE_NOTES[:50]
    expected = statuses(notes)
    assert sum(map(len, expected)) > 150
    saved = [save(text) for save in FORMATS.values() for text in notes]
    assert statuses(saved) == expected * len(FORMATS)


@settings(max_examples=4)
@given(st.randoms(use_true_random=True))
def test_whole_notes_say_the_same_when_wrapped_at_any_usual_width(random):
    saved = [wrapped(text, random.randint(60, 132)) for text in WHOLE_NOTES]
    assert statuses(saved) == statuses(WHOLE_NOTES)


@pytest.mark.parametrize(
    ("stored", "excerpt"),
    [
        ("<p>😀 &amp; no\n sleep&nbsp;<b>apnea</b>.</p>", "sleep&nbsp;<b>apnea"),
        ("&lt;p&gt;HTN&lt;/p&gt;", "HTN"),
        ("<note><diabetes>no</diabetes></note>", "diabetes"),
        (as_rtf("有糖尿病。"), r"\u31958?\u23615?\u30149?"),
        (as_rtf("有肥胖。", as_bytes=True), r"\'b7\'ca\'c5\'d6"),
        (as_rtf("Cough\nBP 150/90 today"), "BP 150/90"),
        (
            "He has long been followed in our clinic for his hyper-\r\n  tension.",
            "hyper-\r\n  tension",
        ),
    ],
)
def test_a_mention_is_an_excerpt_of_the_stored_text(stored, excerpt):
    [(start, end, text)] = mentions(stored)["start_offset", "end_offset", "text"].rows()
    assert stored[start:end] == text == excerpt


PIECES = [
    *("{", "}", r"{\rtf1", r"\u", r"\u-99999?", r"\u55357?", r"\uc", r"\uc2", r"\bin", r"\pict"),
    *(r"\'", r"\'cc", r"\'f1\'80\'80\'81", r"\ansicpg65001", r"\ansicpg0", r"\par ", r"\*"),
    *(r"{\fonttbl", r"\f0", r"\fcharset85", r"\fcharset134", r"\u9999999999", "\\", r"\ud800"),
    *(
        "<",
        ">",
        "<p>",
        "</p>",
        "<td>",
        "<style>",
        "<!--",
        "<![",
        "<a b='",
        "<x>",
        "</x>",
        "<![CDATA[",
    ),
    *("&", "&#0;", "&#xd800;", "&#1114112;", "&lt;br&gt;", "\\.br\\", "~", "_x000D_", "\U00040001"),
    *(
        "\n",
        "\r",
        " ",
        "\xad",
        "-",
        ":",
        "|",
        "?",
        "[x]",
        "(1)",
        "(2)",
        "HTN",
        "No",
        "糖尿病",
        "FH",
    ),
]
BROKEN = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)


@settings(max_examples=8)
@given(st.lists(BROKEN, min_size=60, max_size=60))
def test_broken_markup_fails_no_batch_and_keeps_offsets_in_order(texts):
    texts = [f"{start}{text}" for text in texts for start in ("a ", r"{\rtf1 a ", "<p>a ")]
    tokens = tokenize(pl.Series(texts))
    assert set(tokens.note) == set(range(len(texts)))
    assert (np.diff(tokens.start)[np.diff(tokens.note) == 0] >= 0).all()
    for note, start, end, text in mentions(*texts)[
        "note", "start_offset", "end_offset", "text"
    ].rows():
        assert texts[note][start:end] == text != ""


def test_text_survives_any_depth_of_nesting():
    deep = ["<div>" * 20_000 + "</li>" * 20_000 + "HTN", r"{\rtf1 " + "{" * 20_000 + "HTN"]
    assert Plain.of(pl.Series(deep)).texts.str.strip_chars().to_list() == ["HTN", "HTN"]
