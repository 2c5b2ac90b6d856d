"""Pre-training the embeddings on unlabelled notes: skip-gram with negative sampling (word2vec).

A word's vector learns to tell the words that stand near it from words drawn at random. Words
that keep the same company so get like vectors.
"""

import numpy as np
import torch
from torch.nn.functional import embedding, logsigmoid

from scoring.models.common.optimization import gradient_step
from scoring.models.notes.tagger.embedding import Embedding, Subwords
from scoring.models.notes.text.tokens import Tokens

# Tokens on each side of a word that count as near it.
WINDOW = 4
PAIRS_PER_STEP = 4096
MAX_STEPS = 400
LEARNING_RATE = 0.02
# One step's pairs share so many random words, which weigh as a few would for each pair.
NEGATIVES_PER_STEP = 64
NEGATIVES_PER_PAIR = 5
# Random words are drawn by their count to this power, which favours the rare ones.
NOISE_POWER = 0.75
# A word that makes up more of the text than this is subsampled.
COMMON_SHARE = 1e-3


def pretrain(vectors: Embedding, tokens: Tokens, random: np.random.Generator) -> None:
    counts = np.bincount(tokens.form)
    chance_kept = np.sqrt(COMMON_SHARE * len(tokens) / counts[tokens.form])
    kept = np.flatnonzero(random.random(len(tokens)) < chance_kept)
    forms = torch.from_numpy(tokens.form[kept])
    notes = torch.from_numpy(tokens.note[kept])
    noise = torch.from_numpy(counts**NOISE_POWER)
    subwords = Subwords.of(tokens.vocabulary)
    # The vectors of words as context. They are thrown away, so they need no hashing.
    contexts = torch.zeros(len(counts), vectors.table.shape[1], requires_grad=True)
    optimizer = torch.optim.Adam([vectors.table, contexts], lr=LEARNING_RATE, fused=True)

    pairs = 2 * WINDOW * len(kept)
    for _ in range(min(MAX_STEPS, pairs // PAIRS_PER_STEP)):
        centre = torch.randint(len(kept), (PAIRS_PER_STEP,))
        gap = torch.randint(-WINDOW, WINDOW, centre.shape)
        # A word is not its own neighbour.
        gap[gap >= 0] += 1
        neighbour = (centre + gap).clamp(0, len(kept) - 1)
        negatives = torch.multinomial(noise, NEGATIVES_PER_STEP, replacement=True)

        words = vectors(subwords, forms[centre])
        near = (words * embedding(forms[neighbour], contexts)).sum(1)
        far = words @ embedding(negatives, contexts).T
        log_likelihood = logsigmoid(near) + NEGATIVES_PER_PAIR * logsigmoid(-far).mean(1)
        same_note = notes[centre] == notes[neighbour]
        gradient_step(optimizer, -(log_likelihood * same_note).mean())
