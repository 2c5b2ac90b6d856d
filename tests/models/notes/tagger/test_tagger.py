"""What the tagger and its embeddings learn."""

import polars as pl
import torch
from support import notes

from scoring.models.common.seeding import seeded
from scoring.models.notes.tagger import skipgram
from scoring.models.notes.tagger.embedding import Embedding, Subwords
from scoring.models.notes.text.tokenizer import tokenize


def test_skip_gram_brings_together_words_that_keep_the_same_company():
    company = {"cat dog": "purrs barks sleeps eats", "bus van": "stops turns parks brakes"}
    with seeded(0) as random:
        texts = [
            f"{random.choice(nouns.split())} {' '.join(random.permutation(verbs.split()))}"
            for nouns, verbs in company.items()
            for _ in range(20_000)
        ]
        vectors = Embedding(16)
        skipgram.pretrain(vectors, tokenize(pl.Series(texts)), random)
    cat, dog, bus = vectors(Subwords.of(pl.Series(["cat", "dog", "bus"])), torch.arange(3)).detach()
    assert torch.cosine_similarity(cat, dog, 0) > torch.cosine_similarity(cat, bus, 0) + 0.3


def test_the_network_finds_misspellings_that_the_lexicon_cannot(scorers):
    slips = ["hypertenson", "hyperension", "hyperlipdemia", "dyslipidimia", "athersclerosis"]
    slips += ["cardiomyopthy", "hypercholesterolemea", "atherosclerosos", "hyperlipidemea"]
    assert scorers["notes"].extract.rules(pl.Series(slips)).is_empty()
    mentions = scorers["notes"](notes([f"History of {slip}." for slip in slips])).details[
        "mentions"
    ]
    assert mentions["text"].to_list() == slips
