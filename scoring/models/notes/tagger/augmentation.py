"""Generated sentences and typos, from which the tagger learns more than to copy the lexicon."""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.matching import ONE_TYPO_FROM

# A term gets so many sentences, and one more for every few of its phrases.
SENTENCES_PER_TERM = 100
PHRASES_PER_EXTRA_SENTENCE = 4
MISSPELT_SHARE = 0.4
SCRAMBLED_SHARE = 0.1

_MAX_FILLER_WORDS = 5
_NONSENSE_WORDS = 2000
_CHINESE_NONSENSE_SHARE = 0.3
# From the first up to the second, which is itself left out.
_NONSENSE_LENGTHS = (2, 13)
_LETTERS = (ord("a"), ord("z") + 1)
_CHINESE_CHARACTERS = (0x4E00, 0x9FA6)


def generate(lexicon: Lexicon, sentences: list[str], random: np.random.Generator) -> list[str]:
    """Each term's phrases among other words, so that both languages and rare factors are met.

    A term that only looks like a mention makes hard negatives.
    """
    sources = list(sentences)
    for entry in (*lexicon.cues, *lexicon.sections):
        sources += lexicon.spell_out(entry.phrases)
    fillers = [source.split() for source in sources]

    def filler() -> str:
        words = fillers[random.integers(len(fillers))]
        start = random.integers(len(words))
        length = random.integers(_MAX_FILLER_WORDS + 1)
        return " ".join(words[start : start + length])

    generated = []
    for term in lexicon.terms:
        if phrases := lexicon.spell_out(term.phrases):
            count = SENTENCES_PER_TERM + len(phrases) // PHRASES_PER_EXTRA_SENTENCE
            for chosen in np.resize(random.permutation(len(phrases)), count):
                generated.append(f"{filler()} {phrases[chosen]} {filler()}")
    return generated


def scramble(forms: pl.Series, among: Array, random: np.random.Generator) -> pl.Series:
    """Make some tokens random letters or characters, so that the unseen means nothing."""
    chosen = np.flatnonzero(among & (random.random(len(forms)) < SCRAMBLED_SHARE))
    pool = pl.Series([_nonsense(random) for _ in range(_NONSENSE_WORDS)])
    return forms.clone().scatter(chosen, pool.gather(random.integers(len(pool), size=len(chosen))))


def misspell(forms: pl.Series, among: Array, random: np.random.Generator) -> pl.Series:
    """Put a typo in some of the long words."""
    long = (forms.str.len_chars() >= ONE_TYPO_FROM).to_numpy()
    chosen = np.flatnonzero(among & long & (random.random(len(forms)) < MISSPELT_SHARE))
    typos = [_with_typo(word, random) for word in forms[chosen]]
    return forms.clone().scatter(chosen, pl.Series(typos, dtype=pl.String))


def _nonsense(random: np.random.Generator) -> str:
    if random.random() < _CHINESE_NONSENSE_SHARE:
        return chr(random.integers(*_CHINESE_CHARACTERS))
    length = random.integers(*_NONSENSE_LENGTHS)
    return "".join(map(chr, random.integers(*_LETTERS, size=length)))


def _with_typo(word: str, random: np.random.Generator) -> str:
    at = random.integers(1, len(word) - 1)
    letter, following = word[at], word[at + 1]
    dropped = following
    doubled = letter + letter + following
    swapped = following + letter
    replaced = chr(random.integers(*_LETTERS)) + following
    typos = (dropped, doubled, swapped, replaced)
    return word[:at] + typos[random.integers(len(typos))] + word[at + 2 :]
