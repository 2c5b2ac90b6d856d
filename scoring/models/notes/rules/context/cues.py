"""The cues of one aspect that reach in one direction, and the mentions in their scope."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple, get_args

import numpy as np
import polars as pl

from scoring.contract.vocabulary.factors import Factor
from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.context.boundaries import STRETCHES, Boundaries, Direction
from scoring.models.notes.rules.lexicon import Cue, Section
from scoring.models.notes.rules.matching import Dictionary, Matcher
from scoring.models.notes.rules.patterns import ADVERBS
from scoring.models.notes.text.arrays import after, latest
from scoring.models.notes.text.tokens import Tokens

Aspect = Literal["assertion", "subject", "time", "amount"]
FACTORS: tuple[str, ...] = get_args(Factor)

# A cue that falls short, or speaks of another factor, hands on to the next nearest.
_CUES_TRIED = 6
_NO_CUE = -1
_SENTENCE = STRETCHES.index("sentence")


@dataclass(frozen=True)
class Search:
    """Where cues are looked for."""

    tokens: Tokens
    # Each token's word in the dictionary, and whether it is part of a term.
    words: Array
    in_term: Array
    # The positions at which a cue may start.
    among: Array
    boundaries: Boundaries


@dataclass(frozen=True)
class Targets:
    """The mentions to be qualified. Each array has a value per mention."""

    first: Array
    last: Array
    # A token of its sentence. For the end of a line, that is the token before it.
    anchor: Array
    # Its position in FACTORS.
    factor: Array
    # The first tokens of the headings on either side. No scope crosses a heading.
    heading_above: Array
    heading_below: Array


class Matches(NamedTuple):
    """Cues in the text. `entry` tells which of the lexicon's each one is."""

    entry: Array
    first: Array
    last: Array

    @classmethod
    def of(cls, frame: pl.DataFrame) -> "Matches":
        return cls(*(frame[name].to_numpy() for name in cls._fields))

    def at(self, rows: Array) -> "Matches":
        return Matches(self.entry[rows], self.first[rows], self.last[rows])


def factor_table(entries: Sequence[Cue | Section]) -> Array:
    """[entry, factor]: whether the entry speaks of the factor. Naming none means all."""
    return np.array([np.isin(FACTORS, entry.factors or FACTORS) for entry in entries])


class Cues(ABC):
    """Each array has a value per entry of the lexicon. `lexicon.Cue` explains them."""

    direction: ClassVar[Direction]

    def __init__(self, dictionary: Dictionary, aspect: Aspect, cues_in_terms: bool) -> None:
        cues = [
            cue
            for cue in dictionary.lexicon.cues
            if getattr(cue, aspect) and getattr(cue, self.direction)
        ]
        self.cues_in_terms = cues_in_terms
        self.matchers = _matchers(dictionary, cues)
        self.values = pl.Series([getattr(cue, aspect) for cue in cues]).replace("open", None)
        self.reach = np.array([getattr(cue, self.direction) for cue in cues])
        self.within = np.array([STRETCHES.index(cue.within) for cue in cues])
        self.follows_lists = np.array([cue.lists for cue in cues])
        self.only_as_answer = np.array([cue.answer for cue in cues])
        self.impersonal = np.array([cue.impersonal for cue in cues])
        self.joined = np.array([cue.joined for cue in cues])
        self.persists = np.array([cue.persists for cue in cues])
        self.final = pl.Series([cue.final for cue in cues], dtype=pl.Boolean)
        self.speaks_of = factor_table(cues)
        # [nearer cue, farther cue]
        self.yields = np.array([[near.gives_way_to(far) for far in cues] for near in cues])

    def find(self, search: Search) -> pl.DataFrame:
        """The `entry`, `first` and `last` of each cue in the text, in order."""
        found = pl.concat(
            matcher(search.tokens, search.words, search.among) for matcher in self.matchers
        ).sort("first", "last", maintain_order=True)
        cue = Matches.of(found)
        boundaries = search.boundaries

        counts = boundaries.faces[self.direction][cue.last]
        if not self.cues_in_terms:
            counts &= ~(search.in_term[cue.first] & search.in_term[cue.last])
        counts &= ~(self.impersonal[cue.entry] & boundaries.is_personal(cue.first))
        gap = search.tokens.plain_start[cue.first] - search.tokens.plain_end[cue.first - 1]
        counts &= ~(self.joined[cue.entry] & (gap > 1))
        # The next question may follow on the same line: "Diabetes: no  Asthma: yes".
        term_follows = after(search.in_term)[cue.last]
        next_question = boundaries.ends_prompt[cue.first] & term_follows
        whole_answer = boundaries.ends_phrase[cue.last] | next_question
        return found.filter(counts & (whole_answer | ~self.only_as_answer[cue.entry]))

    def nearest(
        self, found: pl.DataFrame, targets: Targets, boundaries: Boundaries
    ) -> pl.DataFrame:
        """The `first`, `last`, `value` and `final` of each target's deciding cue, or nulls."""
        chosen = np.full(len(targets.first), _NO_CUE)
        if found.height:
            matches = Matches.of(found)
            # From the farthest to the nearest, so that a nearer cue replaces a farther one.
            for rows in reversed(self._candidates(matches, targets)):
                rows = rows.clip(0, found.height - 1)
                cue = matches.at(rows)
                in_scope = self._in_scope(cue, targets, boundaries)
                relevant = self.speaks_of[cue.entry, targets.factor]
                yields = (chosen != _NO_CUE) & self.yields[cue.entry, matches.entry[chosen]]
                chosen = np.where(in_scope & relevant & ~yields, rows, chosen)
        deciding = found.select(pl.all().gather(pl.Series(chosen).replace(_NO_CUE, None)))
        entry = deciding["entry"]
        return deciding.select(
            "first", "last", value=self.values.gather(entry), final=self.final.gather(entry)
        )

    @abstractmethod
    def _candidates(self, matches: Matches, targets: Targets) -> list[Array]:
        """The row of each target's nearest cue, then of its second nearest, and so on."""

    @abstractmethod
    def _in_scope(self, cue: Matches, targets: Targets, boundaries: Boundaries) -> Array:
        """Whether each target lies in the scope of the cue that is paired with it."""


class CuesAhead(Cues):
    """Cues that stand before their mention: "denies diabetes"."""

    direction = "ahead"

    def _candidates(self, matches: Matches, targets: Targets) -> list[Array]:
        nearest = matches.first.searchsorted(targets.first) - 1
        # One that persists is tried however many cues stand between.
        persisting = latest(self.persists[matches.entry])[nearest.clip(0)]
        return [*(nearest - skipped for skipped in range(_CUES_TRIED)), persisting]

    def _in_scope(self, cue: Matches, targets: Targets, boundaries: Boundaries) -> Array:
        precedes = (targets.heading_above <= cue.last) & (cue.first < targets.first)
        scope_end = np.minimum(cue.last + self.reach[cue.entry], targets.first)
        near_enough = scope_end == targets.first
        listed = self.follows_lists[cue.entry] & boundaries.list_runs(
            np.minimum(scope_end, targets.anchor), targets.anchor
        )
        return np.asarray(
            precedes
            & (near_enough | listed)
            & boundaries.together(self.within[cue.entry], cue.last, targets.anchor)
            & ~boundaries.bracket_closes(cue.last, targets.anchor)
        )


class CuesBehind(Cues):
    """Cues that stand after their mention: "diabetes was ruled out"."""

    direction = "behind"

    def _candidates(self, matches: Matches, targets: Targets) -> list[Array]:
        nearest = matches.first.searchsorted(targets.last)
        return [nearest + skipped for skipped in range(_CUES_TRIED)]

    def _in_scope(self, cue: Matches, targets: Targets, boundaries: Boundaries) -> Array:
        # A mention that opens a sentence may make one label with its cue: "CHF patients:".
        opens = ~boundaries.together(_SENTENCE, targets.first - 1, targets.first)
        heading_below = targets.heading_below + (self.joined[cue.entry] & opens)
        follows = (targets.last < cue.last) & (cue.first < heading_below)
        near_enough = cue.first - targets.last <= self.reach[cue.entry]
        together = boundaries.together(self.within[cue.entry], cue.first, targets.first)
        return np.asarray(follows & near_enough & together)


def _matchers(dictionary: Dictionary, cues: list[Cue]) -> list[Matcher]:
    """One for each set of factors that cues are limited to.

    A matcher keeps only one of two matches that overlap, and a cue for some factors alone must
    not hide a general one.
    """
    matchers = []
    for factors in dict.fromkeys(tuple(cue.factors) for cue in cues):
        phrases = [cue.phrases if tuple(cue.factors) == factors else [] for cue in cues]
        matchers.append(Matcher(dictionary, phrases, skippable=ADVERBS))
    return matchers
