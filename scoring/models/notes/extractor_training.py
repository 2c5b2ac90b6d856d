"""Training the extractor, which needs no labels: the embeddings, the tagger, then the reviser."""

import numpy as np

from scoring.models.common.seeding import at_most
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.extractor import Extractor, Taught
import torch
from scoring.evaluation.logistic import Array
from scoring.models.notes.corrections.phrase_training import learn_phrases
from scoring.models.notes.corrections.phrases import with_taught
from scoring.models.notes.tagger.scout import Scout
from scoring.models.notes.tagger.embedding import Subwords
from scoring.models.notes.tagger.tags import OUTSIDE, UNLABELLED
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.training import train_tagger
from scoring.models.notes.tagger.training_set import TrainingSet, make_training_set
from scoring.models.notes.text.tokenizer import tokenize

# These bound time and memory.
MAX_NOTES = 5000
MAX_CHARACTERS_PER_NOTE = 20_000
# With fewer corrected notes, the tagger has seen too little of what is no mention.
MIN_NOTES_TO_GENERALISE = 20


def train_extractor(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Extractor:
    texts = at_most(corpus.notes, MAX_NOTES, random)["text"]
    tokens = tokenize(texts.str.head(MAX_CHARACTERS_PER_NOTE))
    corrections = Corrections(corpus.corrected, rules.terms)
    extractor = Extractor(rules, sizes, _taught(corrections, rules))

    skipgram.pretrain(extractor.tagger.embedding, tokens, random)
    examples = make_training_set(tokens, corrections, extractor, random)
    if extractor.scout:
        # A first scout finds the words that look like mentions, for the tagger to study.
        examples = examples.attending_to(_train_scout(extractor.scout, extractor, examples))
    train_tagger(extractor.tagger, examples, random)
    if extractor.scout:
        _train_scout(extractor.scout, extractor, examples)
    if corpus.corrected.height:
        _, spans = extractor.tag(corrections.tokens)
        extractor.reviser.fit(corrections.tokens, spans, corrections.spans)
    return extractor.eval()


def _taught(corrections: Corrections, rules: Rules) -> Taught:
    if corrections.notes.is_empty():
        return Taught()
    tokens = corrections.tokens
    phrases = learn_phrases(corrections, rules)
    found = with_taught(rules.terms(tokens), tokens, rules.terms, phrases)
    return Taught(
        phrases=phrases,
        words=corrections.words_of(corrections.added(found.matches)),
        generalises=corrections.notes.height >= MIN_NOTES_TO_GENERALISE,
    )


def _train_scout(scout: Scout, extractor: Extractor, examples: TrainingSet) -> Array:
    """Gives the tokens of the examples that it picks."""
    vectors = extractor.tagger.embedding.of_vocabulary(Subwords.of(examples.tokens.vocabulary))
    [labelled] = torch.where(examples.tags != UNLABELLED)
    scout.fit(examples.tokens, vectors, examples.tags != OUTSIDE, labelled)
    return scout.picks(examples.tokens, vectors)
