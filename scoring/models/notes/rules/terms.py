"""Finding the lexicon's terms: the matches that label training data and hint to the tagger."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scoring.contract.vocabulary.factors import AGE_AND_SEX
from scoring.evaluation.logistic import Array
from scoring.models.notes.rules import patterns
from scoring.models.notes.rules.abbreviations import Abbreviations
from scoring.models.notes.rules.lexicon import Term
from scoring.models.notes.rules.matching import ONE_TYPO_FROM, Dictionary, Matcher
from scoring.models.notes.text.arrays import before, run_starts
from scoring.models.notes.text.spans import edges, in_spans, overlaps
from scoring.models.notes.text.tokens import FORM, Tokens

# The label of a term that only looks like a mention.
_NO_LABEL = -1
# A term that `continues` another stands within so many tokens of it.
_MAX_TOKENS_TO_CONTINUE = 16
_TEXT_COLUMNS = ("factor", "kind", "own_assertion", "own_time", "value", "measure")


@dataclass(frozen=True)
class FoundTerms:
    # Each token's word in the dictionary.
    words: Array
    # `entry`, `first`, `last` and `label`. A `misspelt` one matches only once a typo is mended.
    matches: pl.DataFrame
    # The tokens of any term, also of one that only looks like a mention.
    in_term: Array


@dataclass(frozen=True)
class _Condition:
    """A term's `needs` or `unless`: phrases that must, or must not, stand near it."""

    entry: int
    matcher: Matcher
    # In tokens, or None for the whole note.
    within: int | None
    wanted: bool


class Terms:
    def __init__(self, dictionary: Dictionary) -> None:
        terms = dictionary.lexicon.terms
        self.dictionary = dictionary
        self.matcher = Matcher(dictionary, [term.phrases for term in terms])
        # Taken now, while the dictionary holds the words of terms and none of cues.
        self.long_words = [word for word in dictionary.ids if len(word) >= ONE_TYPO_FROM]
        self.abbreviations = Abbreviations(dictionary.lexicon)
        self.conditions = []
        for entry, term in enumerate(terms):
            for phrases, within, wanted in (
                (term.needs, term.within, True),
                (term.unless, term.within, False),
                (term.unless_in_note, None, False),
            ):
                if phrases:
                    matcher = Matcher(dictionary, [phrases])
                    self.conditions.append(_Condition(entry, matcher, within, wanted))

        # The pairs of factor and kind that the tagger tells apart.
        self.labels = list(dict.fromkeys((term.factor, term.kind) for term in terms if term.factor))
        # Each label has a generic term too, for the tagger's spans that match no phrase.
        generic = [
            Term.model_construct(factor=factor, kind=kind, phrases=[])
            for factor, kind in self.labels
        ]
        self.first_generic = len(terms)
        # A row for each `entry`: the lexicon's terms, and then the generic ones.
        self.table = pl.DataFrame(
            [self._row(term) for term in (*terms, *generic)],
            schema_overrides=dict.fromkeys(_TEXT_COLUMNS, pl.String),
        ).with_columns(entry=pl.int_range(pl.len()))

    def _row(self, term: Term) -> dict[str, object]:
        row = term.model_dump(exclude={"phrases", "needs", "unless", "unless_in_note", "within"})
        # The plain names are for what the context says.
        row["own_assertion"] = row.pop("assertion")
        if term.factor in AGE_AND_SEX:
            # No cue speaks of these: "denies pain, a 45-year-old man".
            row["own_assertion"] = term.assertion or "present"
        row["own_time"] = row.pop("time")
        row["label"] = self.labels.index((term.factor, term.kind)) if term.factor else _NO_LABEL
        return row

    def __call__(self, tokens: Tokens, respell: bool = True) -> FoundTerms:
        as_written = self.dictionary.look_up(tokens.vocabulary)
        ids = as_written
        if respell:
            ids = self.dictionary.respell(tokens.vocabulary, as_written, self.long_words)
        words = self.dictionary.rejoin(tokens, ids[tokens.form])
        matches = self._fall_back(tokens, words, self.matcher(tokens, words))

        label = self.table["label"].to_numpy()[matches["entry"].to_numpy()]
        mentions = (
            (label != _NO_LABEL)
            & self._meet_conditions(tokens, words, matches)
            & self._lead_if_they_must(tokens, matches)
            & ~self.abbreviations.redefined(tokens, matches)
        )
        mentions[mentions] = self._continue_if_they_must(tokens, matches.filter(mentions))
        respelled = (ids != as_written)[tokens.form]
        labelled = matches.with_columns(label=label, misspelt=overlaps(matches, respelled))
        return FoundTerms(words, labelled.filter(mentions), in_spans(matches, len(tokens)))

    def _fall_back(self, tokens: Tokens, words: Array, matches: pl.DataFrame) -> pl.DataFrame:
        entry = matches["entry"].to_numpy().copy()
        rows = np.flatnonzero(self.table["falls_back"].to_numpy()[entry])
        entry[rows] -= ~self._meet_conditions(tokens, words, matches[rows])
        return matches.with_columns(entry=entry)

    def _meet_conditions(self, tokens: Tokens, words: Array, matches: pl.DataFrame) -> Array:
        entry = matches["entry"].to_numpy()
        first = matches["first"].to_numpy()
        met = np.ones(matches.height, dtype=bool)
        for condition in self.conditions:
            rows = np.flatnonzero(entry == condition.entry)
            if not len(rows):
                continue
            if condition.within is None:
                notes = tokens.note[first[rows]]
                low, high = (
                    tokens.note.searchsorted(notes),
                    tokens.note.searchsorted(notes, "right") - 1,
                )
                among = tokens.in_notes(notes)
            else:
                low, high = tokens.around(matches[rows], condition.within)
                among = tokens.in_sentences(first[rows])
            phrases = condition.matcher(tokens, words, among)["first"].to_numpy()
            one_is_near = phrases.searchsorted(high, "right") > phrases.searchsorted(low)
            met[rows] &= one_is_near == condition.wanted
        return met

    def _lead_if_they_must(self, tokens: Tokens, matches: pl.DataFrame) -> Array:
        introducer = tokens.where(FORM.str.to_lowercase().is_in(patterns.INTRODUCERS))
        leads = (run_starts(tokens.sentence) | before(introducer))[matches["first"].to_numpy()]
        must_lead = self.table["leading"].to_numpy()[matches["entry"].to_numpy()]
        return np.asarray(leads | ~must_lead)

    def _continue_if_they_must(self, tokens: Tokens, matches: pl.DataFrame) -> Array:
        first, last = edges(matches)
        terms = self.table["factor", "continues"][matches["entry"]]
        terms = terms.with_columns(first=first, last=last, note=tokens.note[first])
        # The end of the latest mention that stands by itself.
        own_end = pl.when(~pl.col("continues")).then("last").forward_fill().over("note", "factor")
        follows = (pl.col("first") - own_end <= _MAX_TOKENS_TO_CONTINUE).fill_null(False)
        return terms.select(follows | ~pl.col("continues")).to_series().to_numpy()
