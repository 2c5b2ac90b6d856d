"""Where the tagger should read, away from the lexicon's matches.

Reading every token would double the time of a night. So it reads only the words that are like one
which reviewers marked, by spelling or by company: those whose vectors point the same way. This
works on the distinct forms of a batch, and so costs next to nothing.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

from scoring.evaluation.logistic import Array
from scoring.models.notes.text.tokens import FORM, Tokens

# The cosine from which two words are alike.
ALIKE = 0.8
# Shorter words are too like too many others.
IS_LONG_WORD = FORM.str.len_chars() >= 6


class Scout(nn.Module):
    marked: Tensor

    def __init__(self, words: int, width: int) -> None:
        super().__init__()
        self.register_buffer("marked", torch.zeros(words, width))

    def remember(self, vectors: Tensor) -> None:
        """`vectors` are those of the marked words."""
        self.marked = normalize(vectors)

    def picks(self, tokens: Tokens, vectors: Tensor) -> Array:
        """Which tokens are worth reading. `vectors` has one for each form."""
        alike: Array = ((normalize(vectors) @ self.marked.T).amax(1) >= ALIKE).numpy()
        return alike[tokens.form] & tokens.where(IS_LONG_WORD)
