r"""ConText, run once for each aspect of a mention: assertion, subject, time and amount.

Each aspect has its own cues, and is decided in three steps. A later one overrules an earlier one.

1. The heading above the mention gives a default: "Family history:".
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

from typing import NamedTuple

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
from scoring.models.notes.rules.headings import Headings
from scoring.models.notes.rules.matching import Dictionary
from scoring.models.notes.text.spans import edges
from scoring.models.notes.text.tokens import Tokens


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
        self, search: Search, targets: Targets, headings: pl.DataFrame, cues: FoundCues
    ) -> pl.DataFrame:
        """Two columns, such as `subject` and `subject_cue`: null where the text is silent."""
        answer = self._from_headings(targets, headings)
        answer = _overrule(answer, self.ahead.nearest(cues.ahead, targets, search.boundaries))
        answer = _overrule(answer, self.behind.nearest(cues.behind, targets, search.boundaries))

        answered = answer["value"].is_not_null().arg_true()
        quoted = search.tokens.quote(*edges(answer[answered])).alias(f"{self.aspect}_cue")
        values = answer.select(pl.col("value").alias(self.aspect))
        return with_columns_at(values, answered, quoted.to_frame())

    def _from_headings(self, targets: Targets, headings: pl.DataFrame) -> pl.DataFrame:
        section = headings["entry"]
        # With no section the value is null, so any row of the table will do.
        applies = pl.Series(self.section_applies[section.fill_null(0), targets.factor])
        value = pl.when(applies).then(self.section_values.gather(section))
        return headings.select("first", "last", value=value)


class Context:
    def __init__(self, dictionary: Dictionary) -> None:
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
        search = Search(
            tokens=tokens,
            words=words,
            in_term=in_term,
            # A cue may stand in the next sentence: "Smoked for years. He quit."
            among=tokens.in_sentences(first, and_next=True),
            boundaries=Boundaries.of(tokens),
        )
        qualifiers = (self.assertion, self.subject, self.time, self.amount)
        cues = {qualifier: qualifier.find_cues(search) for qualifier in qualifiers}

        # "HTN:" and "Mother:" look like headings, but are entries within a section.
        no_heading = in_term.copy()
        for people in cues[self.subject]:
            no_heading[people["last"]] = True
        headings = self.headings.above(tokens, words, no_heading, first)

        targets = Targets(
            first=first,
            last=last,
            factor=spans["factor"].cast(pl.Enum(FACTORS)).to_physical().to_numpy(),
            heading_above=headings["heading_above"].to_numpy(),
            heading_below=headings["heading_below"].to_numpy(),
        )
        described = headings.select("section")
        for qualifier in qualifiers:
            decided = qualifier.decide(search, targets, headings, cues[qualifier])
            described = described.hstack(decided)
        return described


def _overrule(earlier: pl.DataFrame, later: pl.DataFrame) -> pl.DataFrame:
    """The later answer in each row that has one, and else the earlier."""
    answered = later["value"].is_not_null()
    return pl.DataFrame([later[name].zip_with(answered, earlier[name]) for name in later.columns])
