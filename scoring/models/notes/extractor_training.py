"""Training the extractor, which needs no labels: the embeddings, the tagger, then the reviser."""

import numpy as np

from scoring.models.common.seeding import at_most
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.corrections.phrase_training import learn_phrases
from scoring.models.notes.corrections.phrases import with_taught
from scoring.models.notes.extractor import Extractor, Taught
from scoring.models.notes.methods import Sizes
from scoring.models.notes.paper.extractor import PaperExtractor, train_paper_extractor
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.training import train_tagger
from scoring.models.notes.tagger.training_set import make_training_set
from scoring.models.notes.text.tokenizer import tokenize

# These bound time and memory.
MAX_NOTES = 5000
MAX_CHARACTERS_PER_NOTE = 20_000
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

    extractor = Extractor(rules, sizes, _taught(corrections, rules))
    skipgram.pretrain(extractor.tagger.embedding, tokens, random)
    examples = make_training_set(tokens, corrections, extractor, random)
    train_tagger(extractor.tagger, examples, random)
    if corpus.corrected.height:
        _, spans = extractor.tag(corrections.tokens)
        extractor.reviser.fit(corrections.tokens, spans, corrections.spans)
    return extractor.eval()


def _taught(corrections: Corrections, rules: Rules) -> Taught:
    if corrections.notes.is_empty():
        return Taught(doubts_matches=False)
    tokens = corrections.tokens
    phrases = learn_phrases(corrections, rules)
    found = with_taught(rules.terms(tokens), tokens, rules.terms, phrases)
    return Taught(phrases=phrases, words=corrections.words_of(corrections.added(found.matches)))
