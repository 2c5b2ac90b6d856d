"""Training the extractor, which needs no labels: the embeddings, the tagger, then the reviser."""

import numpy as np
import polars as pl

from scoring.models.common.seeding import at_most
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.corrections.phrase_training import learn_phrases
from scoring.models.notes.corrections.phrases import with_taught
from scoring.models.notes.extractor import MEANS_ONE_THING, Extractor, Taught
from scoring.models.notes.methods import Sizes
from scoring.models.notes.paper.extractor import PaperExtractor, train_paper_extractor
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.embedding import Subwords
from scoring.models.notes.tagger.scout import IS_LONG_WORD
from scoring.models.notes.tagger.training import train_tagger
from scoring.models.notes.tagger.training_set import make_training_set
from scoring.models.notes.text.tokenizer import tokenize

# These bound time and memory.
MAX_NOTES = 5000
MAX_CHARACTERS_PER_NOTE = 20_000
MAX_SCOUTED_WORDS = 500
# Of 200 corrected notes, so many are left once a fifth of the patients are kept back.
MIN_NOTES_FOR_PAPER = 150


def train_extractor(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Extractor | PaperExtractor:
    """The paper's, if the method is the paper's and enough notes are corrected."""
    texts = at_most(corpus.notes, MAX_NOTES, random)["text"]
    tokens = tokenize(texts.str.head(MAX_CHARACTERS_PER_NOTE))
    corrections = Corrections(corpus.corrected, rules.terms)
    enough = corpus.corrected.height >= MIN_NOTES_FOR_PAPER
    if sizes.as_published and enough and corrections.spans.height:
        return train_paper_extractor(tokens, corrections, rules, sizes, random)

    marked = _marked_words(corrections, random)
    extractor = Extractor(rules, sizes, _taught(corrections, rules, len(marked)))
    embedding = extractor.tagger.embedding
    skipgram.pretrain(embedding, tokens, random)
    examples = make_training_set(tokens, corrections, extractor, random)
    if scout := extractor.scout:
        scout.remember(embedding.of_vocabulary(Subwords.of(marked)))
        vectors = embedding.of_vocabulary(Subwords.of(examples.tokens.vocabulary))
        examples = examples.attending_to(scout.picks(examples.tokens, vectors))
    train_tagger(extractor.tagger, examples.inputs, examples.tags, examples.windows(), random)
    if scout:
        # Training has moved the vectors.
        scout.remember(embedding.of_vocabulary(Subwords.of(marked)))
    if corpus.corrected.height:
        _, spans = extractor.tag(corrections.tokens)
        extractor.reviser.fit(corrections.tokens, spans, corrections.spans)
    return extractor.eval()


def _taught(corrections: Corrections, rules: Rules, scouted: int) -> Taught:
    if corrections.notes.is_empty():
        return Taught()
    tokens = corrections.tokens
    phrases = learn_phrases(corrections, rules)
    found = with_taught(rules.terms(tokens), tokens, rules.terms, phrases)
    words = corrections.words_of(corrections.added(found.matches))
    return Taught(phrases=phrases, words=words, scouted=scouted)


def _marked_words(corrections: Corrections, random: np.random.Generator) -> pl.Series:
    """The long words that are a mention by themselves."""
    if corrections.notes.is_empty():
        return pl.Series(dtype=pl.String)
    alone = corrections.spans.filter(MEANS_ONE_THING, first=pl.col("last"))
    words = corrections.tokens.forms().gather(alone["first"]).str.to_lowercase().unique().sort()
    return at_most(words.to_frame().filter(IS_LONG_WORD), MAX_SCOUTED_WORDS, random).to_series()
