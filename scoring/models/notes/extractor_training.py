"""Training the extractor, which needs no labels: the embeddings, the tagger, then the reviser."""

import numpy as np

from scoring.models.common.seeding import at_most
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.extractor import Extractor
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.training import train_tagger
from scoring.models.notes.tagger.training_set import make_training_set
from scoring.models.notes.text.tokenizer import tokenize

# These bound time and memory.
MAX_NOTES = 5000
MAX_CHARACTERS_PER_NOTE = 20_000


def train_extractor(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Extractor:
    texts = at_most(corpus.notes, MAX_NOTES, random)["text"]
    tokens = tokenize(texts.str.head(MAX_CHARACTERS_PER_NOTE))
    corrections = Corrections(corpus.corrected, rules.terms)
    extractor = Extractor(rules, sizes, corrections.taught_words())

    skipgram.pretrain(extractor.tagger.embedding, tokens, random)
    examples = make_training_set(tokens, corrections, rules.terms, random)
    train_tagger(extractor.tagger, examples, random)
    if corpus.corrected.height:
        _, spans = extractor.tag(corrections.tokens)
        extractor.reviser.fit(corrections.tokens, spans, corrections.spans)
    return extractor.eval()
