"""A site's own phrases."""

from typing import get_args

import polars as pl
import pytest

from scoring.contract.vocabulary.factors import Assertion
from scoring.errors import NightroundsError
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.tokenizer import tokenize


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


def test_a_phrase_with_no_words_matches_nothing():
    ours = 'terms = [{factor = "diabetes", phrases = ["{sugars|}", "•"]}]'
    mentions = Rules(Lexicon.shipped(ours))(pl.Series(["Well. Has sugars."]))
    assert mentions["text"].to_list() == ["sugars"]


def test_a_sites_terms_and_cues_work_in_forms_and_as_lead_ins():
    ours = """
    terms = [{factor = "diabetes", phrases = ["the sugar"]}]
    cues = [{assertion = "absent", ahead = 3, phrases = ["nix"]}]
    """
    texts = pl.Series(["The sugar: [ ] Yes [x] No", "Nix:\n- cough\n- HTN"])
    assert Rules(Lexicon.shipped(ours))(texts)["assertion"].to_list() == ["absent", "absent"]


@pytest.mark.parametrize(
    "text", ["Screening for a lassie.", "Denies pain lassie.", "Possible lassie.", "A lassie."]
)
def test_no_cue_changes_a_sex_that_a_site_or_the_tagger_found(text):
    ours = 'terms = [{factor = "sex", value = "female", phrases = ["lassie"]}]'
    mentions = Rules(Lexicon.shipped(ours))(pl.Series([text]))
    assert mentions["factor", "assertion"].rows() == [("sex", "present")]


@pytest.mark.parametrize(
    "lead", ["", "Screening for ", "Denies ", "Return if ", "☐ ", "Eligibility criteria:\n☐ "]
)
def test_every_span_that_the_tagger_can_add_gets_an_assertion_that_can_be_stored(lead):
    rules = Rules(Lexicon.shipped())
    entries = range(rules.terms.first_generic, rules.terms.table.height)
    tokens = tokenize(pl.Series([f"{lead}45"] * len(entries)))
    last = tokens.note.searchsorted(range(len(entries)), "right") - 1
    spans = pl.DataFrame({"entry": entries, "first": last, "last": last})
    described = rules.describe(tokens, rules.terms(tokens), spans)
    assert set(described["assertion"]) <= {None, *get_args(Assertion)}
