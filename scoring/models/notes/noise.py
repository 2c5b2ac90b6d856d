"""Generated sentences and typing slips, from which the tagger learns more than to copy."""

import numpy as np
import polars as pl

from scoring.evaluation.logistic import Array
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.matching import ONE_SLIP_FROM

GENERATED_PER_TERM = 100
MISSPELT_SHARE = 0.4
SCRAMBLED_SHARE = 0.1


def generate(
    groups: list[list[str]], sentences: list[str], lexicon: Lexicon, random: np.random.Generator
) -> list[str]:
    """Each group's phrases among other words, so that both languages and rare factors are met.

    A group of look-alikes makes hard negatives.
    """
    cues = lexicon.spell_out(
        [p for entry in (*lexicon.cues, *lexicon.sections) for p in entry.phrases]
    )
    fillers = [sentence.split() for sentence in (*sentences, *cues)]

    def filler() -> str:
        words = fillers[random.integers(len(fillers))]
        start = random.integers(len(words))
        return " ".join(words[start : start + random.integers(6)])

    return [
        f"{filler()} {phrases[at]} {filler()}"
        for phrases in groups
        for at in np.resize(
            random.permutation(len(phrases)), GENERATED_PER_TERM + len(phrases) // 4
        )
    ]


def scramble(forms: pl.Series, among: Array, random: np.random.Generator) -> pl.Series:
    """Make some tokens random letters or characters, so that the unseen means nothing."""

    def nonsense() -> str:
        if random.random() < 0.3:
            return chr(random.integers(0x4E00, 0x9FA6))
        return "".join(map(chr, random.integers(97, 123, random.integers(2, 13))))

    chosen = np.flatnonzero(among & (random.random(len(forms)) < SCRAMBLED_SHARE))
    pool = pl.Series([nonsense() for _ in range(2000)])
    return forms.clone().scatter(chosen, pool.gather(random.integers(len(pool), size=len(chosen))))


def misspell(forms: pl.Series, among: Array, random: np.random.Generator) -> pl.Series:
    """Drop, double, swap or replace a letter in some of the long words."""

    def slip(word: str) -> str:
        at = random.integers(1, len(word) - 1)
        pair = word[at : at + 2]
        options = (pair[1], pair[0] + pair, pair[::-1], chr(random.integers(97, 123)) + pair[1])
        return word[:at] + options[random.integers(len(options))] + word[at + 2 :]

    long = (forms.str.len_chars() >= ONE_SLIP_FROM).to_numpy()
    chosen = np.flatnonzero(among & long & (random.random(len(forms)) < MISSPELT_SHARE))
    return forms.clone().scatter(
        chosen, pl.Series([slip(w) for w in forms[chosen]], dtype=pl.String)
    )
