"""BIO tags. A token is Outside any span, or it Begins one, or it is Inside one.

O is tag 0. Label n has B at 2n + 1, and I at 2n + 2.

>>> tags = tags_of(pl.DataFrame({"label": [3], "first": [1], "last": [2]}), token_count=4)
>>> tags.tolist()
[0, 7, 8, 0]
>>> spans_of(tags).to_dicts()
[{'label': 3, 'first': 1, 'last': 2}]
"""

import numpy as np
import polars as pl
import torch
from torch import Tensor

OUTSIDE = 0
# In training, a token that may have any tag.
UNLABELLED = -1


def tag_count(labels: int) -> int:
    return 2 * labels + 1


def illegal_transitions(tags: int) -> Tensor:
    """[from, to]. An I can follow only its own B, or itself."""
    source = torch.arange(tags)[:, None]
    target = torch.arange(tags)
    is_inside = (target != OUTSIDE) & (target % 2 == 0)
    return is_inside & (source != target) & (source != target - 1)


def tags_of(spans: pl.DataFrame, token_count: int) -> Tensor:
    """From spans with a `label`."""
    tokens = spans.select("label", at=pl.int_ranges("first", pl.col("last") + 1)).explode("at")
    tags = np.full(token_count, OUTSIDE)
    tags[tokens["at"].to_numpy()] = 2 * tokens["label"].to_numpy() + 2
    # Each span's first I becomes its B.
    tags[spans["first"].to_numpy()] -= 1
    return torch.from_numpy(tags)


def spans_of(tags: Tensor) -> pl.DataFrame:
    places = tags.nonzero()[:, 0]
    tag = pl.col("tag")
    begins = tag % 2 == 1
    return (
        pl.DataFrame({"tag": tags[places].numpy(), "at": places.numpy()})
        .group_by(span=begins.cum_sum(), maintain_order=True)
        .agg(label=(tag.first() - 1) // 2, first=pl.first("at"), last=pl.last("at"))
        .drop("span")
    )


def with_fresh_starts(tags: Tensor, starts: Tensor) -> Tensor:
    """No sequence may start with an I, so one that starts inside a span starts with its B."""
    is_inside = (tags[starts] != OUTSIDE) & (tags[starts] % 2 == 0)
    return tags.index_add(0, starts, -is_inside.long())
