"""The rules' stages in order: tokens, terms, context, forms, values, and what each mention states.

>>> rules = Rules(Lexicon.shipped())
>>> mentions = rules(pl.Series(["No diabetes. BP 150/90.", "母亲患冠心病。"]))
>>> for row in mentions["note", "text", "factor", "assertion", "subject"].rows():
...     print(row)
(0, 'diabetes', 'diabetes', 'absent', 'patient')
(0, 'BP 150/90', 'hypertension', 'present', 'patient')
(1, '冠心病', 'family_history_cvd', 'present', 'relative')
"""

from functools import lru_cache

import polars as pl

from scoring.models.notes.rules.context.chinese_lists import with_chinese_lists
from scoring.models.notes.rules.context.general import without_general_truths
from scoring.models.notes.rules.context.handouts import without_handouts
from scoring.models.notes.rules.context.passing import without_passing_mentions
from scoring.models.notes.rules.context.pronouns import (
    with_labelled_relatives,
    with_possessives,
    with_pronouns,
)
from scoring.models.notes.rules.context.qualifiers import Context
from scoring.models.notes.rules.forms.answers import with_answers
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.matching import Dictionary
from scoring.models.notes.rules.mentions import interpret, stated_mentions
from scoring.models.notes.rules.terms import FoundTerms, Terms
from scoring.models.notes.rules.values.ages import with_ages
from scoring.models.notes.rules.values.drinking import with_drinks
from scoring.models.notes.rules.values.numbers import Numbers
from scoring.models.notes.rules.values.readings import with_readings
from scoring.models.notes.rules.values.smoking import with_former_smokers, with_zeros_denied
from scoring.models.notes.text.arrays import after
from scoring.models.notes.text.patterns import PROMPT_ENDS
from scoring.models.notes.text.spans import edges, in_spans
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import FORM, Tokens


class Rules:
    def __init__(self, lexicon: Lexicon) -> None:
        dictionary = Dictionary(lexicon)
        self.terms = Terms(dictionary)
        self.context = Context(dictionary)
        self.numbers = Numbers(lexicon.numbers)

    def __call__(self, texts: pl.Series) -> pl.DataFrame:
        """The mentions of texts, of which none is UNREADABLE, by the lexicon alone."""
        tokens = tokenize(texts)
        found = self.terms(tokens, respell=False)
        return stated_mentions(self.describe(tokens, found, found.matches))

    def describe(self, tokens: Tokens, found: FoundTerms, spans: pl.DataFrame) -> pl.DataFrame:
        """Add context and values to spans, which have `entry`, `first` and `last`, in order.

        A span that states nothing, such as a risk or a piece of advice, gets no assertion.
        """
        spans = spans.select("entry", "first", "last")
        spans = spans.join(self.terms.table, on="entry", maintain_order="left")
        in_term = found.in_term | in_spans(spans, len(tokens))
        spans = spans.with_columns(self.context(tokens, found.words, spans, in_term))
        spans = with_pronouns(spans, tokens)
        spans = with_labelled_relatives(spans, tokens)
        spans = with_possessives(spans, tokens)
        spans = with_chinese_lists(spans, tokens)
        spans = without_handouts(spans, tokens)
        spans = with_answers(spans, tokens)
        spans = without_general_truths(spans, tokens)
        spans = without_passing_mentions(spans, tokens)
        spans = _with_places(spans, tokens)
        spans = with_drinks(spans, tokens, self.numbers)
        spans = with_zeros_denied(spans, tokens)
        spans = with_former_smokers(spans, tokens)
        spans = with_readings(spans, tokens)
        spans = _with_text(spans, tokens)
        spans = with_ages(spans, tokens, self.numbers)
        return interpret(spans)


def rules_of(lexicon: Lexicon) -> Rules:
    """Building them takes most of a second, and versions mostly share their lexicon."""
    return _built(lexicon.model_dump_json())


@lru_cache(maxsize=2)
def _built(lexicon: str) -> Rules:
    return Rules(Lexicon.model_validate_json(lexicon))


def _with_places(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    first, last = edges(spans)
    before_prompt_end = after(tokens.where(FORM.is_in(PROMPT_ENDS)))
    return spans.with_columns(
        note=tokens.note[first],
        sentence=tokens.sentence[first],
        start_offset=tokens.start[first],
        end_offset=tokens.end[last],
        # As in "Smoking:" or, with a word between, "Smoking status:".
        is_prompt=before_prompt_end[last] | after(before_prompt_end)[last],
    )


def _with_text(spans: pl.DataFrame, tokens: Tokens) -> pl.DataFrame:
    places = (spans[name].to_numpy() for name in ("note", "start_offset", "end_offset"))
    return spans.with_columns(text=tokens.excerpts(*places))
