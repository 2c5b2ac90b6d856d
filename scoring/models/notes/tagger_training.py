"""Training the tagger with no annotations: the lexicon labels the site's own sentences."""

import numpy as np
import polars as pl
import torch
from torch import Tensor

from scoring.models.notes.embedding import Sizes, Words
from scoring.models.notes.lexicon import Lexicon, Matcher
from scoring.models.notes.tagger import Tagger, pieces_of, tags_of
from scoring.models.notes.tokens import tokenize
from scoring.models.training import at_most, descend

STEPS, TOKENS_PER_BATCH = 900, 768
# Of sentences with a match, and of those without.
MAX_SENTENCES = 6000
GENERATED_PER_ENTRY = 150
# Shorter words are left alone: a slip turns too many of them into other words.
SHORTEST_MISSPELT = 9
MISSPELT_SHARE = 0.4
SCRAMBLED_SHARE = 0.1


def train_tagger(
    texts: pl.Series, lexicon: Lexicon, sizes: Sizes, random: np.random.Generator
) -> Tagger:
    find_terms = Matcher(lexicon.terms, lexicon.traditional)
    sentences = _sample_sentences(tokenize(texts), find_terms, random)
    tokens = tokenize(pl.Series(sentences + _generate(sentences, lexicon, random)))
    matches = find_terms(tokens)
    lookalikes = [at for at, term in enumerate(lexicon.terms) if term.factor is None]
    tags = tags_of(matches.filter(~pl.col("entry").is_in(lookalikes)), tokens.height)
    pieces = pieces_of(tokens, tags_of(matches, tokens.height))
    # The labels stay while the lexicon loses its match, so the network learns more than to copy.
    tokens = tokens.with_columns(form=_misspell(_scramble(tokens["form"], tags, random), random))
    words, hints = (
        Words.of(tokens["form"], sizes.buckets),
        tags_of(find_terms(tokens), tokens.height),
    )

    tagger = Tagger(len(lexicon.terms), sizes)
    optimizer = torch.optim.AdamW(tagger.parameters(), fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimizer, 0.02, total_steps=STEPS, pct_start=0.1
    )
    batches = list(pieces.batches(torch.randperm(len(pieces.starts)), TOKENS_PER_BATCH))
    for number in np.resize(random.permutation(len(batches)), STEPS):
        rows, real = pieces.padded(batches[number])
        losses = tagger.crf.loss(tagger(words, hints, rows, real), tags[rows] * real, real)
        descend(optimizer, losses.sum() / TOKENS_PER_BATCH)
        schedule.step()
    return tagger.eval()


def _sample_sentences(
    tokens: pl.DataFrame, find_terms: Matcher, random: np.random.Generator
) -> list[str]:
    matched = pl.col("sentence").is_in(
        tokens["sentence"].gather(find_terms(tokens)["first"]).implode()
    )
    sentences = (
        tokens.group_by("sentence", maintain_order=True)
        .agg(pl.col("form").str.join(" "))
        .unique("form", keep="first", maintain_order=True)
    )
    parts = (at_most(sentences.filter(part), MAX_SENTENCES, random) for part in (matched, ~matched))
    return pl.concat(parts)["form"].to_list()


def _generate(sentences: list[str], lexicon: Lexicon, random: np.random.Generator) -> list[str]:
    """Every phrase among other words, so that both languages and rare factors are learned."""
    fillers = sentences + [
        p for entry in (*lexicon.cues, *lexicon.sections) for p in entry.spelled_out()
    ]

    def filler() -> str:
        words = fillers[random.integers(len(fillers))].split()
        start = random.integers(len(words))
        return " ".join(words[start : start + random.integers(7)])

    generated = []
    for term in lexicon.terms:
        phrases = term.spelled_out()
        for at in range(max(GENERATED_PER_ENTRY, 3 * len(phrases))):
            generated.append(f"{filler()} {phrases[at % len(phrases)]} {filler()}")
    return generated


def _scramble(forms: pl.Series, tags: Tensor, random: np.random.Generator) -> pl.Series:
    """Make some other tokens random letters or characters, so that the unseen means nothing."""

    def nonsense() -> str:
        if random.random() < 0.3:
            return chr(random.integers(0x4E00, 0x9FA6))
        return "".join(map(chr, random.integers(97, 123, random.integers(2, 13))))

    chosen = np.flatnonzero((tags == 0).numpy() & (random.random(len(forms)) < SCRAMBLED_SHARE))
    return forms.clone().scatter(chosen, pl.Series([nonsense() for _ in chosen], dtype=pl.String))


def _misspell(forms: pl.Series, random: np.random.Generator) -> pl.Series:
    """Drop, double, swap or replace a letter in some of the long words."""

    def slip(word: str) -> str:
        at = random.integers(2, len(word) - 1)
        pair = word[at : at + 2]
        options = (pair[1], pair[0] + pair, pair[::-1], chr(random.integers(97, 123)) + pair[1])
        return word[:at] + options[random.integers(len(options))] + word[at + 2 :]

    long = (forms.str.len_chars() >= SHORTEST_MISSPELT).to_numpy()
    chosen = np.flatnonzero(long & (random.random(len(forms)) < MISSPELT_SHARE))
    return forms.clone().scatter(
        chosen, pl.Series([slip(w) for w in forms[chosen]], dtype=pl.String)
    )
