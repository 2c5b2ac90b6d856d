"""Finding the lexicon's phrases among tokens."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from scoring.evaluation.logistic import Array
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.tokens import Tokens, before, tokenize

# A word of so many letters may be a slip of one letter, or of two. Shorter ones are other words.
ONE_SLIP_FROM, TWO_SLIPS_FROM = 8, 13


class Dictionary:
    """A number for each word of the lexicon. 0 stands for any other word."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        self.ids = dict.fromkeys(("0", *lexicon.numbers), 1)

    def add(self, patterns: Sequence[list[str]]) -> list[tuple[int, list[int]]]:
        """Every phrase as numbers, with the position of the list that it came from."""
        spelled = [self.lexicon.spell_out(one) for one in patterns]
        owners = [at for at, phrases in enumerate(spelled) for _ in phrases]
        tokens = tokenize(pl.Series([p for phrases in spelled for p in phrases], dtype=pl.String))
        ids = [self.ids.setdefault(form, len(self.ids) + 1) for form in tokens.vocabulary]
        words = pl.DataFrame({"phrase": tokens.note, "word": np.array(ids)[tokens.form]})
        phrases = words.group_by("phrase", maintain_order=True).agg("word")
        return [(owners[phrase], numbers) for phrase, numbers in phrases.iter_rows()]

    @cached_property
    def lower(self) -> Array:
        """By each word's number, that of its lower case. Ask only once all words are added."""
        lower = np.zeros(len(self.ids) + 1, dtype=np.int64)
        lower[list(self.ids.values())] = [self.ids.get(word.lower(), 0) for word in self.ids]
        return lower

    def look_up(self, vocabulary: pl.Series) -> Array:
        get = self.ids.get
        return np.array([get(form) or get(form.lower(), 0) for form in vocabulary], dtype=np.int64)

    def respell(self, vocabulary: pl.Series, ids: Array, targets: list[str]) -> Array:
        """`ids`, with each unknown word that is a slip away from a target counted as that."""
        long = vocabulary.str.len_chars().to_numpy() >= ONE_SLIP_FROM - 1
        unknown = np.flatnonzero((ids == 0) & long)
        written = vocabulary.gather(unknown).str.to_lowercase().to_list()
        slips = cdist(written, targets, scorer=OSA.distance, score_cutoff=2, dtype=np.uint8)
        allowed = np.array([1 + (len(target) >= TWO_SLIPS_FROM) for target in targets])
        respelled = ids.copy()
        for row in np.flatnonzero((slips <= allowed).any(1)):
            nearest = targets[slips[row].argmin()]
            # People seldom slip on the first letter, and "dysphagia" is not "aphagia".
            if nearest[0] == written[row][0]:
                respelled[unknown[row]] = self.ids[nearest]
        return respelled


class Matcher:
    """Finds phrases by walking a trie from every token at once."""

    def __init__(self, dictionary: Dictionary, patterns: Sequence[list[str]]) -> None:
        steps: dict[int, int] = {}
        endings: dict[int, int] = {}
        for entry, words in dictionary.add(patterns):
            node = 0
            for word in words:
                node = steps.setdefault(node << 32 | word, len(steps) + 1)
            endings[node] = entry
        self.dictionary, ordered = dictionary, sorted(steps)
        self.steps = np.array([*ordered, np.iinfo(np.int64).max])
        self.nodes = np.array([steps[step] for step in ordered])
        self.entries = np.array([endings.get(node, -1) for node in range(len(steps) + 1)])
        self.openers = self.steps[self.steps < 1 << 32]

    def __call__(self, tokens: Tokens, words: Array, among: Array | None = None) -> pl.DataFrame:
        """`entry`, `first` and `last` token of each match that starts `among` some tokens.

        Of two that overlap, the earlier wins, and then the longer.
        """
        lower = self.dictionary.lower
        opener = np.isin(np.arange(len(lower)), self.openers)
        opens = (opener | opener[lower])[words if among is None else words[among]]
        first = last = np.flatnonzero(opens) if among is None else among[opens]
        node, found = np.zeros_like(first), [np.zeros((3, 0), dtype=np.int64)]
        while len(first):
            # "DM" is a word of its own, and also the "dm" of "t2dm".
            word = words[last]
            both = np.flatnonzero(lower[word] != word)
            first, last, node = (np.concatenate([a, a[both]]) for a in (first, last, node))
            step = node << 32 | np.concatenate([word, lower[word[both]]])
            at = np.searchsorted(self.steps, step)
            known = self.steps[at] == step
            first, last, node = first[known], last[known], self.nodes[at[known]]
            matches = np.stack([self.entries[node], first, last])
            found.append(matches[:, matches[0] >= 0])
            # A phrase never runs into the next sentence.
            going = (last + 1 < len(tokens)) & (
                tokens.sentence.take(last + 1, mode="clip") == tokens.sentence[last]
            )
            first, last, node = first[going], last[going] + 1, node[going]
        return _without_overlaps(np.concatenate(found, axis=1))


def in_sentences(tokens: Tokens, positions: Array, following: bool = False) -> Array:
    """The tokens of the sentences that hold these positions and, if asked, of the next ones."""
    chosen = np.zeros(len(tokens), dtype=bool)
    chosen[tokens.sentence[positions]] = True
    if following:
        chosen |= before(chosen)
    return np.flatnonzero(chosen[tokens.sentence])


def _without_overlaps(matches: Array) -> pl.DataFrame:
    ordered = matches[:, np.lexsort((-matches[0], -matches[2], matches[1]))]
    kept, reached = [], -1
    for row, (first, last) in enumerate(zip(*ordered[1:].tolist(), strict=True)):
        if first > reached:
            kept.append(row)
            reached = last
    return pl.DataFrame(dict(zip(("entry", "first", "last"), ordered[:, kept], strict=True)))
