"""What one corrected phrase teaches about other notes."""

import polars as pl
import pytest
from annotating import corrections

from scoring.models.notes.corrections.phrase_training import learn_phrases
from scoring.models.notes.corrections.phrases import with_taught
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.mentions import stated_mentions
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.tokenizer import tokenize

CORRECTED = [
    "Known [hypertonie|hypertension].",
    "Takes a [water pill|hypertension kind=drug].",
    "患[甜血症|diabetes]多年。",
    "A [lassie|sex sex=female time_attribute=none] with a cough.",
    "[Glycaemia 7.8 mmol/L|diabetes kind=reading measure=glucose] today.",
    "Has one glass of [usquebaugh|alcohol_abuse assertion=absent] a week.",
    "He is [fagless|smoking assertion=absent].",
    "Has [OBS|obesity].",
    "Has [pulmonary|hypertension].",
    "Has a [bad ticker|cvd] and [bulk|obesity].",
    "Stools lack bulk. Muscle bulk is normal.",
]


@pytest.fixture(scope="module")
def read():
    rules = Rules(Lexicon.shipped())
    phrases = learn_phrases(corrections(rules, *CORRECTED), rules)

    def read(text):
        tokens = tokenize(pl.Series([text]))
        found = with_taught(rules.terms(tokens), tokens, rules.terms, phrases)
        mentions = stated_mentions(rules.describe(tokens, found, found.matches))
        return mentions["factor", "assertion", "value"].rows()

    return read


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        ("HYPERTONIE since 2001.", ("hypertension", "present", None)),
        ("Denies hyprtonie.", ("hypertension", "absent", None)),
        ("On two water pills.", ("hypertension", "present", None)),
        ("否认甜血症。", ("diabetes", "absent", None)),
        ("This lassie fell.", ("sex", "present", "female")),
        ("Glycaemia was 11.2", ("diabetes", "present", "11.2")),
        ("Six glasses of usquebaugh a day.", ("alcohol_abuse", "present", None)),
        ("Fagless.", ("smoking", "absent", "never")),
        ("Her father had a bad ticker.", ("family_history_cvd", "present", None)),
    ],
)
def test_a_phrase_is_read_in_other_forms_and_contexts(read, text, mention):
    assert read(text) == [mention]


@pytest.mark.parametrize(
    "text",
    [
        "Good muscle bulk.",
        "Obs are stable.",
        "Has pulmonary hypertension.",
        "Drinks water. Pill count done.",
        "Glycaemia is pending.",
    ],
)
def test_it_is_not_found_where_it_means_something_else(read, text):
    assert [mention for mention in read(text) if mention[1] == "present"] == []
