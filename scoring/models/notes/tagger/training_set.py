"""The tagger's training set, by weak supervision: the lexicon labels the site's own sentences.

Four kinds of text go in, in this order: the corrected notes, examples of the mentions that
reviewers added, a sample of the site's sentences, and sentences generated from the lexicon.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl
import torch

from scoring.models.common.seeding import at_most
from scoring.models.notes.corrections.annotations import Corrections, with_tokens
from scoring.models.notes.extractor import Extractor
from scoring.models.notes.rules.terms import FoundTerms
from scoring.models.notes.sequences import Sequences
from scoring.models.notes.tagger import augmentation
from scoring.models.notes.tagger.embedding import among_words
from scoring.models.notes.tagger.network import TaggerInput, windows_around
from scoring.models.notes.tagger.tags import OUTSIDE, UNLABELLED, tags_of
from scoring.models.notes.tagger.training import TrainingSet
from scoring.models.notes.text.spans import in_spans, overlaps
from scoring.models.notes.text.tokenizer import tokenize
from scoring.models.notes.text.tokens import Tokens

# Of sentences with a match, and of those without.
MAX_SENTENCES = 6000
# So many sentences come without the lexicon's hints.
UNHINTED_SHARE = 0.25
# So many tokens get a window whether or not a term is near, to show what is no mention.
BACKGROUND_SHARE = 0.02
MAX_WINDOW_TOKENS = 60

FindTerms = Callable[[Tokens], FoundTerms]


def make_training_set(
    notes: Tokens, corrections: Corrections, extractor: Extractor, random: np.random.Generator
) -> TrainingSet:
    find_terms = extractor.find_terms
    lexicon = extractor.rules.terms.dictionary.lexicon
    sentences = _sample_sentences(notes, find_terms, random)
    examples = corrections.examples(sentences, random)
    corrected = corrections.notes["text"]
    generated = augmentation.generate(lexicon, sentences, random)
    tokens = tokenize(pl.Series([*corrected, *examples["text"], *sentences, *generated]))

    found = find_terms(tokens)
    examples = examples.with_columns(note=len(corrected) + pl.int_range(pl.len()))
    added = with_tokens(examples, tokens)
    in_added = in_spans(added, len(tokens))
    matches = found.matches.filter(~overlaps(found.matches, in_added))
    tags = tags_of(matches, len(tokens)) + tags_of(added, len(tokens))

    # Nobody has said whether a near miss is a typo, or a taught word a mention elsewhere too.
    near_miss = in_spans(matches.filter("misspelt"), len(tokens))
    reviewed = tokens.note < len(corrected)
    elsewhere = tokens.note >= len(corrected) + examples.height
    # The corrected notes come first, so their tokens have the same positions here.
    marked = in_spans(corrections.spans, len(tokens))
    taught = among_words(tokens, extractor.taught.words)
    unknown = (marked | (taught & elsewhere)) & (tags == OUTSIDE).numpy()
    tags[near_miss | unknown] = UNLABELLED

    inputs = _noisy_inputs(tokens, found, added, find_terms, random)
    background = random.random(len(tokens)) < BACKGROUND_SHARE
    windows = windows_around(tokens, found.in_term | in_added | background | (taught & reviewed))
    short = windows.lengths <= MAX_WINDOW_TOKENS
    return TrainingSet(inputs, tags, Sequences(windows.starts[short], windows.lengths[short]))


def _noisy_inputs(
    tokens: Tokens,
    found: FoundTerms,
    added: pl.DataFrame,
    find_terms: FindTerms,
    random: np.random.Generator,
) -> TaggerInput:
    """The tags stay as they are, while the lexicon loses some of its matches."""
    background = ~found.in_term & ~in_spans(added, len(tokens))
    forms = augmentation.scramble(tokens.forms(), background, random)
    noisy = tokens.with_forms(augmentation.misspell(forms, found.in_term, random))
    inputs = TaggerInput.of(noisy, find_terms(noisy).matches)
    unhinted = torch.from_numpy(random.random(len(tokens.texts)) < UNHINTED_SHARE)[tokens.note]
    return replace(
        inputs,
        exact_hints=inputs.exact_hints.masked_fill(unhinted, OUTSIDE),
        misspelt_hints=inputs.misspelt_hints.masked_fill(unhinted, OUTSIDE),
    )


def _sample_sentences(
    tokens: Tokens, find_terms: FindTerms, random: np.random.Generator
) -> list[str]:
    sentences = (
        pl.DataFrame(
            {
                "sentence": tokens.sentence,
                "form": tokens.forms(),
                "in_term": find_terms(tokens).in_term,
            }
        )
        .group_by("sentence", maintain_order=True)
        .agg(text=pl.col("form").str.join(" "), has_term=pl.col("in_term").any())
        .unique("text", keep="first", maintain_order=True)
    )
    with_term = at_most(sentences.filter(has_term=True), MAX_SENTENCES, random)
    without_term = at_most(sentences.filter(has_term=False), MAX_SENTENCES, random)
    return [*with_term["text"], *without_term["text"]]
