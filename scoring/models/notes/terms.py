"""Finding the lexicon's terms: the matches that label training data and hint to the tagger."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.lexicon import Term
from scoring.models.notes.matching import ONE_SLIP_FROM, Dictionary, Matcher, in_sentences
from scoring.models.notes.tokens import Tokens, before, changes

_INTRODUCERS = [":", "(", "|", "a", "an", "pt", "patient", "this"]
_TEXT = ("factor", "kind", "own_assertion", "own_time", "value", "measure")


@dataclass(frozen=True)
class Found:
    # Each token's word in the dictionary.
    words: Array
    # `entry`, `first`, `last` and `label`. A `doubtful` one matches only if a word is misspelt.
    matches: pl.DataFrame
    # The tokens of any term, also of one that only looks like a mention.
    inside: Array


class Terms:
    def __init__(self, dictionary: Dictionary) -> None:
        self.dictionary, terms = dictionary, dictionary.lexicon.terms
        self.find = Matcher(dictionary, [term.phrases for term in terms])
        self.long_words = [word for word in dictionary.ids if len(word) >= ONE_SLIP_FROM]
        self.conditions = [
            (entry, term.within, wanted, Matcher(dictionary, [phrases]))
            for entry, term in enumerate(terms)
            for wanted, phrases in ((True, term.needs), (False, term.unless))
            if phrases
        ]
        # The tagger tells these apart. Each has a plain term, for spans that match no phrase.
        self.labels = list(dict.fromkeys((t.factor, t.kind) for t in terms if t.factor))
        plain = [Term.model_construct(factor=f, kind=k, phrases=[]) for f, k in self.labels]
        self.first_plain = len(terms)
        self.table = pl.DataFrame(
            [self._row(term) for term in (*terms, *plain)],
            schema_overrides=dict.fromkeys(_TEXT, pl.String),
        ).with_columns(entry=pl.int_range(pl.len()))

    def _row(self, term: Term) -> dict[str, object]:
        row = term.model_dump(exclude={"phrases", "needs", "unless", "within"})
        label = self.labels.index((term.factor, term.kind)) if term.factor else -1
        own = {"own_assertion": row.pop("assertion"), "own_time": row.pop("time")}
        return row | own | {"label": label}

    def __call__(self, tokens: Tokens, respell: bool = True) -> Found:
        exact = ids = self.dictionary.look_up(tokens.vocabulary)
        if respell:
            ids = self.dictionary.respell(tokens.vocabulary, exact, self.long_words)
        words = ids[tokens.form]
        matches = self.find(tokens, words)
        entry, first, last = (matches[name].to_numpy() for name in ("entry", "first", "last"))
        label = self.table["label"].to_numpy()[entry]
        inside = covered(first, last, len(tokens))
        near = in_sentences(tokens, first[np.isin(entry, [term for term, *_ in self.conditions])])
        for term, within, wanted, find in self.conditions:
            rows = np.flatnonzero(entry == term)
            marks = find(tokens, words, near)["first"].to_numpy()
            low, high = tokens.around(matches[rows], within)
            label[
                rows[(marks.searchsorted(high, "right") > marks.searchsorted(low)) != wanted]
            ] = -1
        introduces = tokens.where(pl.col("form").str.to_lowercase().is_in(_INTRODUCERS))
        leads = (changes(tokens.sentence) | before(introduces))[first]
        label[self.table["leading"].to_numpy()[entry] & ~leads] = -1
        slips = np.concatenate([[0], (ids != exact)[tokens.form].cumsum()])
        matches = matches.with_columns(label=label, doubtful=slips[last + 1] > slips[first])
        return Found(words, matches.filter(pl.col("label") >= 0), inside)


def covered(first: Array, last: Array, tokens: int) -> Array:
    """Which tokens lie in any of some spans."""
    depth = np.bincount(first, minlength=tokens + 1) - np.bincount(last + 1, minlength=tokens + 1)
    return np.asarray(depth[:-1].cumsum() > 0)


def marked(spans: pl.DataFrame, tokens: int) -> Array:
    return covered(spans["first"].to_numpy(), spans["last"].to_numpy(), tokens)


def overlaps(spans: pl.DataFrame, marks: Array) -> Array:
    """Which spans hold a marked token."""
    count = np.concatenate([[0], marks.cumsum()])
    return np.asarray(count[spans["last"].to_numpy() + 1] > count[spans["first"].to_numpy()])
