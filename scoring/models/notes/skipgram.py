"""Pre-training the embeddings on unlabelled notes: skip-gram with negative sampling."""

import numpy as np
import torch
from torch.nn.functional import embedding, logsigmoid

from scoring.models.notes.embedding import Embedding, Pieces
from scoring.models.notes.tokens import Tokens
from scoring.models.training import descend

WINDOW, PAIRS_PER_STEP, NEGATIVES, MAX_STEPS = 4, 4096, 64, 400
# A word that makes up more of the text than this is drawn less often.
COMMON_SHARE = 1e-3


def pretrain(vectors: Embedding, tokens: Tokens, random: np.random.Generator) -> None:
    counts = np.bincount(tokens.form)
    chance = np.sqrt(COMMON_SHARE * len(tokens) / counts[tokens.form])
    kept = np.flatnonzero(random.random(len(tokens)) < chance)
    forms, notes = torch.from_numpy(tokens.form[kept]), torch.from_numpy(tokens.note[kept])
    noise = torch.from_numpy(counts**0.75)
    pieces = Pieces.of(tokens.vocabulary)
    # The vectors of words as context. They are thrown away, so they need no hashing.
    contexts = torch.zeros(len(counts), vectors.table.shape[1], requires_grad=True)
    optimizer = torch.optim.Adam([vectors.table, contexts], lr=0.02, fused=True)
    for _ in range(min(MAX_STEPS, 2 * WINDOW * len(kept) // PAIRS_PER_STEP)):
        centre = torch.randint(len(kept), (PAIRS_PER_STEP,))
        gap = torch.randint(-WINDOW, WINDOW, centre.shape)
        other = (centre + gap + (gap >= 0)).clamp(0, len(kept) - 1)
        words = vectors(pieces, forms[centre])
        near = (words * embedding(forms[other], contexts)).sum(1)
        # One step's pairs share their negatives, and five of them count for each.
        far = words @ embedding(torch.multinomial(noise, NEGATIVES, True), contexts).T
        gains = logsigmoid(near) + 5 * logsigmoid(-far).mean(1)
        descend(optimizer, -(gains * (notes[centre] == notes[other])).mean())
