"""Where the tagger should read, away from the lexicon's matches.

Reading every token would double the time of a night. So a logistic regression on each word's
vector and its two neighbours' picks the few that could be in a mention. It works on the distinct
forms of a batch, and so costs next to nothing.
"""

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, pad

from scoring.evaluation.logistic import Array
from scoring.models.common.optimization import gradient_step
from scoring.models.notes.text.arrays import after, run_starts
from scoring.models.notes.text.tokens import Tokens

# In log odds. It is low, as the tagger makes the decision.
_WORTH_READING = -2.5
_STEPS = 150
_TOKENS_PER_STEP = 4096
_LEARNING_RATE = 0.05


class Scout(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        # What a word says of the one before it, of itself, and of the one after it.
        self.says = nn.Linear(width, 3)

    @torch.no_grad()
    def picks(self, tokens: Tokens, vectors: Tensor) -> Array:
        """Which tokens are worth reading. `vectors` has one for each form."""
        picked: Array = (self._logits(vectors, _neighbourhoods(tokens)) > _WORTH_READING).numpy()
        return picked

    def fit(self, tokens: Tokens, vectors: Tensor, in_mention: Tensor, known: Tensor) -> None:
        """`known` has the positions of the tokens to learn from."""
        neighbourhoods = _neighbourhoods(tokens)
        optimizer = torch.optim.Adam(self.parameters(), lr=_LEARNING_RATE)
        for _ in range(_STEPS):
            drawn = known[torch.randint(len(known), (_TOKENS_PER_STEP,))]
            logits = self._logits(vectors, neighbourhoods[drawn])
            loss = binary_cross_entropy_with_logits(logits, in_mention[drawn].float())
            gradient_step(optimizer, loss)

    def _logits(self, vectors: Tensor, neighbourhoods: Tensor) -> Tensor:
        return self.says(vectors).gather(0, neighbourhoods).sum(1)


def _neighbourhoods(tokens: Tokens) -> Tensor:
    """[token, 3]: the next form, its own and the previous one. At a sentence's edge, its own."""
    own = torch.from_numpy(tokens.form)
    is_first = run_starts(tokens.sentence)
    is_last = after(is_first)
    is_last[-1] = True
    following = own.where(torch.from_numpy(is_last), pad(own, (-1, 1)))
    previous = own.where(torch.from_numpy(is_first), pad(own, (1, -1)))
    return torch.stack([following, own, previous], 1)
