r"""ConText, run once for each aspect of a mention: assertion, subject, time and amount.

Each aspect has its own cues, and is decided in three steps. A later one overrules an earlier one.

1. The heading or the lead-in above the mention gives a default: "Family history:".
2. The nearest cue that reaches ahead to the mention: "denies ...".
3. The nearest cue that reaches behind to it: "... was ruled out".

A terminator such as "but" is a cue too. As it is nearer, it hides the cues beyond it.

>>> from scoring.models.notes.rules.lexicon import Lexicon
>>> from scoring.models.notes.rules.pipeline import Rules
>>> note = "Denies diabetes but has HTN. CKD was ruled out.\nFamily history: obesity"
>>> mentions = Rules(Lexicon.shipped())(pl.Series([note]))
>>> for row in mentions["text", "assertion", "subject", "cue"].rows():
...     print(row)
('diabetes', 'absent', 'patient', 'Denies')
('HTN', 'present', 'patient', None)
('CKD', 'absent', 'patient', 'was ruled out')
('obesity', 'present', 'relative', 'Family history')
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.columns import with_columns_at
from scoring.models.notes.rules.context.boundaries import Boundaries
from scoring.models.notes.rules.context.cues import (
    FACTORS,
    Aspect,
    CuesAhead,
    CuesBehind,
    Search,
    Targets,
    factor_table,
)
from scoring.models.notes.rules.matching import Dictionary
from scoring.models.notes.rules.outline.headings import Headings
from scoring.models.notes.rules.outline.lead_ins import candidates, inherited
from scoring.models.notes.rules.outline.lines import Lines
from scoring.models.notes.rules.outline.sections import Outline
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens

_SENTENCES_OF_A_STORY = 4


class FoundCues(NamedTuple):
    ahead: pl.DataFrame
    behind: pl.DataFrame


class Qualifier:
    """Decides one aspect. An answer is a frame of `value`, and its cue's `first` and `last`."""

    def __init__(self, dictionary: Dictionary, aspect: Aspect, cues_in_terms: bool = False) -> None:
        self.aspect = aspect
        self.ahead = CuesAhead(dictionary, aspect, cues_in_terms)
        self.behind = CuesBehind(dictionary, aspect, cues_in_terms)
        sections = dictionary.lexicon.sections
        # Sections have no amount.
        values = [getattr(section, aspect, None) for section in sections]
        self.section_values = pl.Series("value", values, dtype=pl.String)
        self.section_applies = factor_table(sections)

    def find_cues(self, search: Search) -> FoundCues:
        return FoundCues(self.ahead.find(search), self.behind.find(search))

    def decide(
        self, search: Search, targets: Targets, outline: Outline, cues: FoundCues, lead_ins: Array
    ) -> pl.DataFrame:
        """Two columns, such as `subject` and `subject_cue`: null where the text is silent."""
        answer = self._from_headings(targets, outline.above(self.aspect))
        if self.aspect in ("assertion", "subject") and len(lead_ins):
            answer = _overrule(answer, self._from_lead_ins(search, outline, cues, lead_ins))
        ahead = self.ahead.nearest(cues.ahead, targets, search.boundaries)
        behind = self.behind.nearest(cues.behind, targets, search.boundaries)
        behind = behind.with_columns(pl.when(ahead["final"].ne_missing(True)).then("value"))
        answer = _overrule(_overrule(answer, ahead), behind)

        answered = answer["value"].is_not_null().arg_true()
        quoted = search.tokens.read(*edges(answer[answered])).alias(f"{self.aspect}_cue")
        values = answer.select(pl.col("value").alias(self.aspect))
        return with_columns_at(values, answered, quoted.to_frame())

    def _from_headings(self, targets: Targets, headings: pl.DataFrame) -> pl.DataFrame:
        section = headings["entry"]
        # With no section the value is null, so any row of the table will do.
        applies = pl.Series(self.section_applies[section.fill_null(0), targets.factor])
        value = pl.when(applies).then(self.section_values.gather(section))
        return headings.select("first", "last", value=value)

    def _from_lead_ins(
        self, search: Search, outline: Outline, cues: FoundCues, lead_ins: Array
    ) -> pl.DataFrame:
        ends = outline.lines.last[lead_ins]
        # The line's own last words may be set as a heading, which must not cut off their cue.
        line_starts = outline.lines.first[lead_ins]
        any_disease = np.full(len(ends), FACTORS.index("diabetes"))
        targets = Targets(ends + 1, ends + 1, ends, any_disease, line_starts, ends + 1)
        reaching = self.ahead.nearest(cues.ahead, targets, search.boundaries)
        return inherited(outline, reaching.drop("final").with_columns(line=lead_ins))


class Context:
    def __init__(self, dictionary: Dictionary) -> None:
        self.sections = dictionary.lexicon.sections
        self.headings = Headings(dictionary)
        self.assertion = Qualifier(dictionary, "assertion")
        self.subject = Qualifier(dictionary, "subject")
        # A term's own words may date it, but not deny it as the "non" of "non-smoker" would.
        self.time = Qualifier(dictionary, "time", cues_in_terms=True)
        self.amount = Qualifier(dictionary, "amount")

    def __call__(
        self, tokens: Tokens, words: Array, spans: pl.DataFrame, in_term: Array
    ) -> pl.DataFrame:
        """For each span, its `section`, and each aspect with its cue."""
        first, last = edges(spans)
        lines = Lines.of(tokens)
        lead_ins = candidates(lines, first)
        # A cue may stand in the next sentence: "Smoked for years. He quit."
        among = tokens.in_sentences(np.concatenate([first, lines.last[lead_ins]]), and_next=True)
        search = Search(tokens, words, in_term, among, Boundaries.of(tokens))
        # A story stays in its time until it says otherwise: "Ten years ago ... She took ...".
        evidence = first[(spans["kind"] != "statement").to_numpy()]
        story = tokens.in_sentences(np.append(first, _earlier(tokens, evidence)), and_next=True)
        qualifiers = (self.assertion, self.subject, self.time, self.amount)
        cues = {
            qualifier: qualifier.find_cues(
                replace(search, among=story) if qualifier is self.time else search
            )
            for qualifier in qualifiers
        }

        # "HTN:" and "Mother:" look like headings, but are entries within a section.
        no_heading = in_term.copy()
        for people in cues[self.subject]:
            no_heading[people["last"]] = True
        outline = Outline(
            lines, self.sections, self.headings.find(tokens, words, no_heading), first
        )

        factor = spans["factor"].cast(pl.Enum(FACTORS)).to_physical().to_numpy()
        targets = Targets(first, last, first, factor, *outline.bounds(first))
        described = outline.names().to_frame()
        for qualifier in qualifiers:
            decided = qualifier.decide(search, targets, outline, cues[qualifier], lead_ins)
            described = described.hstack(decided)
        return described


def _earlier(tokens: Tokens, places: Array) -> Array:
    """A token of each of the few sentences before some places."""
    sentences = tokens.sentence[places, None] - np.arange(1, _SENTENCES_OF_A_STORY + 1)
    return np.asarray(tokens.sentence.searchsorted(sentences.ravel()))


def _overrule(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    """The later answer in each row that has one, and else the earlier."""
    answered = later["value"].is_not_null()
    return pl.DataFrame([later[name].zip_with(answered, earlier[name]) for name in earlier.columns])
