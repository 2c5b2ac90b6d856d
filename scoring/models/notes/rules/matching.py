"""Finding the lexicon's phrases among tokens, with a trie that is walked from every token at once.

>>> dictionary = Dictionary(Lexicon.shipped())
>>> matcher = Matcher(dictionary, [["heart"], ["heart {attack|failure}"]])
>>> tokens = tokenize_phrases(pl.Series(["Heart failure, big heart"]))
>>> words = dictionary.look_up(tokens.vocabulary)[tokens.form]
>>> matcher(tokens, words).to_dicts()
[{'entry': 1, 'first': 0, 'last': 1}, {'entry': 0, 'first': 4, 'last': 4}]
"""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import pairwise

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.text.arrays import before
from scoring.models.notes.text.patterns import ANY_NUMBER, ONLY_SKIPPED
from scoring.models.notes.text.structure.wrapping import SOFT_HYPHEN
from scoring.models.notes.text.tokenizer import tokenize_phrases
from scoring.models.notes.text.tokens import Tokens

# A word of so many letters may be misspelt by one edit, or by two. Shorter ones are other words.
ONE_TYPO_FROM = 8
TWO_TYPOS_FROM = 13

_UNKNOWN_WORD = 0
_NUMBER_WORD = 1
# The second half of a word that was split at the end of a line. The first stands for all of it.
_REST_OF_WORD = 2

_SPLIT_WORD = re.compile(rf"\b[a-zA-Z]{{1,30}}{SOFT_HYPHEN}[a-zA-Z]+")

_ROOT = 0
_NO_ENTRY = -1
# An edge of the trie is one integer: its node in the high bits, and its word in these low ones.
_WORD_BITS = 32


class Dictionary:
    """A number for each word of the lexicon. All other words share one, as do all numbers."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.ids = dict.fromkeys((ANY_NUMBER, *lexicon.numbers), _NUMBER_WORD)
        self.ids[SOFT_HYPHEN] = _REST_OF_WORD

    def number_of(self, word: str) -> int:
        """A word that is new gets the next."""
        return self.ids.setdefault(word, len(self.ids) + 1)

    def add(self, entries: Sequence[list[str]]) -> Iterator[tuple[int, list[int]]]:
        """Every phrase of some entries, as its entry's position and its words' numbers."""
        phrases: list[str] = []
        entry_of_phrase: list[int] = []
        for entry, patterns in enumerate(entries):
            spelled_out = self.lexicon.spell_out(patterns)
            phrases += spelled_out
            entry_of_phrase += [entry] * len(spelled_out)
        listed = pl.DataFrame(
            {"entry": entry_of_phrase, "phrase": pl.Series(phrases, dtype=pl.String)}
        )
        # A phrase with no token, such as the second of "{nix|}", matches nothing.
        listed = listed.remove(pl.col("phrase").str.contains(ONLY_SKIPPED))
        tokens = tokenize_phrases(listed["phrase"])
        ids = [self.number_of(form) for form in tokens.vocabulary]
        words = np.array(ids)[tokens.form].tolist()
        starts = tokens.note.searchsorted(np.arange(listed.height + 1)).tolist()
        return zip(
            listed["entry"], (words[start:end] for start, end in pairwise(starts)), strict=True
        )

    @cached_property
    def lower_case(self) -> Array:
        """By each word's number, that of its lower case. Ask only once all words are added."""
        lowered = [self.ids.get(word.lower(), _UNKNOWN_WORD) for word in self.ids]
        numbers = np.full(len(self.ids) + 1, _UNKNOWN_WORD)
        numbers[list(self.ids.values())] = lowered
        return numbers

    def look_up(self, vocabulary: pl.Series) -> Array:
        """The number of each form as it is written, or else in lower case."""
        ids = self.ids
        numbers = [
            ids.get(form) or ids.get(form.lower(), _UNKNOWN_WORD) for form in vocabulary.to_list()
        ]
        return np.array(numbers, dtype=np.int64)

    def rejoin(self, tokens: Tokens, words: Array) -> Array:
        """`words`, with "hyper-" and "tension" on the next line counted as one word."""
        for note, text in enumerate(tokens.plain):
            if SOFT_HYPHEN not in text:
                continue
            first, end = tokens.note.searchsorted([note, note + 1])
            for split in _SPLIT_WORD.finditer(text):
                half = first + tokens.plain_start[first:end].searchsorted(split.start())
                word = self.ids.get(split[0].replace(SOFT_HYPHEN, "").lower())
                if word and half + 1 < end:
                    words[half : half + 2] = word, _REST_OF_WORD
        return words

    def respell(self, vocabulary: pl.Series, ids: Array, targets: list[str]) -> Array:
        """`ids`, with each unknown word that is a typo away from a target counted as that."""
        # A typo may have dropped a letter.
        long_enough = vocabulary.str.len_chars().to_numpy() >= ONE_TYPO_FROM - 1
        unknown = np.flatnonzero((ids == _UNKNOWN_WORD) & long_enough)
        written = pl.DataFrame(
            {"row": unknown, "word": vocabulary.gather(unknown).str.to_lowercase()}
        )
        respelled = ids.copy()
        # People seldom mistype the first letter, and "dysphagia" is not "aphagia".
        for (initial,), alike in written.group_by(pl.col("word").str.head(1)):
            if near := [target for target in targets if target[0] == initial]:
                for row, target in _typos(alike["word"].to_list(), near):
                    respelled[alike["row"][row]] = self.ids[target]
        return respelled


def _typos(words: list[str], targets: list[str]) -> list[tuple[int, str]]:
    """The position of each word that is a typo away from a target, and that target."""
    # Optimal string alignment counts two swapped letters as one edit.
    edits = cdist(words, targets, scorer=OSA.distance, score_cutoff=2, dtype=np.uint8)
    allowed = np.array([2 if len(target) >= TWO_TYPOS_FROM else 1 for target in targets])
    rows = np.flatnonzero((edits <= allowed).any(1)).tolist()
    return [(row, targets[edits[row].argmin()]) for row in rows]


class Matcher:
    def __init__(
        self, dictionary: Dictionary, entries: Sequence[list[str]], skippable: Sequence[str] = ()
    ) -> None:
        """Each entry is a list of patterns. Where two have a phrase, it is the later one's.

        A phrase also matches with a `skippable` word between any two of its own.
        """
        self.skippable = [dictionary.number_of(word) for word in skippable]
        children: dict[int, int] = {}
        entry_ending_at: dict[int, int] = {}
        for entry, words in dictionary.add(entries):
            node = _ROOT
            for word in words:
                node = children.setdefault(node << _WORD_BITS | word, len(children) + 1)
            entry_ending_at[node] = entry

        self.dictionary = dictionary
        edges = sorted(children)
        # The last edge matches nothing, and keeps a binary search within the array.
        self.edges = np.array([*edges, np.iinfo(np.int64).max])
        self.child_of_edge = np.array([children[edge] for edge in edges])
        nodes = range(len(children) + 1)
        self.entry_of_node = np.array([entry_ending_at.get(node, _NO_ENTRY) for node in nodes])
        self.first_words = self.edges[self.edges >> _WORD_BITS == _ROOT]

    def __call__(self, tokens: Tokens, words: Array, among: Array | None = None) -> pl.DataFrame:
        """`entry`, `first` and `last` token of each match that starts `among` some tokens.

        Of two that overlap, the earlier wins, and then the longer.
        """
        lower_case = self.dictionary.lower_case
        # Each walk began at token `first`, has come to `node`, and reads token `last` next.
        first = self._starts(words, among)
        last = first
        node = np.full_like(first, _ROOT)
        found = [np.zeros((3, 0), dtype=np.int64)]
        while len(first):
            # A walk forks at capitals: "DM" is a word of its own, and also the "dm" of "t2dm".
            word = words[last]
            forks = np.flatnonzero(lower_case[word] != word)
            first, last, node = (np.append(part, part[forks]) for part in (first, last, node))
            word = np.append(word, lower_case[word[forks]])

            wanted = node << _WORD_BITS | word
            edge = np.searchsorted(self.edges, wanted)
            exists = self.edges[edge] == wanted
            first, last = first[exists], last[exists]
            node = self.child_of_edge[edge[exists]]

            last = np.minimum(
                last + (words.take(last + 1, mode="clip") == _REST_OF_WORD), len(words) - 1
            )
            entry = self.entry_of_node[node]
            found.append(np.stack([entry, first, last])[:, entry != _NO_ENTRY])

            # A phrase never runs into the next sentence.
            goes_on = _sentence_goes_on(tokens, last)
            first, last, node = first[goes_on], last[goes_on] + 1, node[goes_on]

            # It forks at a word that it may skip, too.
            skips = np.flatnonzero(self._is_skippable[words[last]])
            skips = skips[_sentence_goes_on(tokens, last[skips])]
            first, node = np.append(first, first[skips]), np.append(node, node[skips])
            last = np.append(last, last[skips] + 1)
        return without_overlaps(*np.concatenate(found, axis=1))

    def _starts(self, words: Array, among: Array | None) -> Array:
        """The tokens with which some phrase begins."""
        if among is None:
            return np.flatnonzero(self._begins.take(words))
        return np.asarray(among[self._begins.take(words.take(among))])

    @cached_property
    def _begins(self) -> Array:
        """By each word's number, whether some phrase begins with it."""
        lower_case = self.dictionary.lower_case
        begins = np.isin(np.arange(len(lower_case)), self.first_words)
        return np.asarray(begins | begins[lower_case])

    @cached_property
    def _is_skippable(self) -> Array:
        """By each word's number."""
        return np.isin(self.dictionary.lower_case, self.skippable)


def _sentence_goes_on(tokens: Tokens, places: Array) -> Array:
    same_sentence = tokens.sentence.take(places + 1, mode="clip") == tokens.sentence[places]
    return np.asarray(same_sentence & (places + 1 < len(tokens)))


def without_overlaps(entry: Array, first: Array, last: Array) -> pl.DataFrame:
    # By the earliest start, then the longest match, then the latest entry.
    order = np.lexsort((-entry, -last, first))
    starts, ends = first[order], last[order]
    # Most matches start after all earlier ones have ended, and need no further thought.
    kept = starts > before(np.maximum.accumulate(ends) + 1) - 1
    taken_up_to = np.maximum.accumulate(np.where(kept, ends, -1))
    doubtful = np.flatnonzero(starts > taken_up_to)
    latest_end = -1
    for row, start, end in zip(
        doubtful.tolist(), starts[doubtful].tolist(), ends[doubtful].tolist(), strict=True
    ):
        if start > latest_end:
            kept[row] = True
            latest_end = end
    chosen = order[kept]
    return pl.DataFrame({"entry": entry[chosen], "first": first[chosen], "last": last[chosen]})
