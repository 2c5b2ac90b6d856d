"""Boosted trees: scikit-learn grows them, and they are stored and scored as plain numbers."""

from functools import cached_property
from typing import Any, Self

import numpy as np
from pydantic import BaseModel

from scoring.evaluation.logistic import Array

DEPTH = 3
_SPLITS = 2**DEPTH - 1
# Beyond any input, and finite for JSON.
_FAR = 1e30
# Keeps the arrays of [row, tree] in the processor's cache.
_ROWS_AT_ONCE = 256


class Trees(BaseModel, frozen=True):
    """Each tree is full to DEPTH, so the children of split n are 2n + 1 and 2n + 2.

    >>> inputs = np.repeat([[0.0], [1.0], [np.nan]], 100, axis=0)
    >>> labels = np.arange(300) >= 150
    >>> trees = Trees.fit(inputs, labels, np.ones(300), signs=[1], count=50)
    >>> np.sign(trees(np.array([[0.0], [1.0], [np.nan]])).round()).astype(int).tolist()
    [-1, 0, 1]
    """

    intercept: float
    # [tree, split]. A value above the threshold goes right.
    inputs: list[list[int]]
    thresholds: list[list[float]]
    missing_goes_right: list[list[bool]]
    # [tree, leaf]
    leaves: list[list[float]]

    @classmethod
    def fit(
        cls, inputs: Array, labels: Array, weights: Array, signs: list[int], count: int
    ) -> Self:
        """An input's sign is 1 if it may only raise the logit, -1 if only lower it, or else 0."""
        # It is slow to import, and scoring has no use for it.
        from sklearn.ensemble import HistGradientBoostingClassifier

        grown = HistGradientBoostingClassifier(
            learning_rate=6 / count,
            max_iter=count,
            max_depth=DEPTH,
            max_bins=63,
            l2_regularization=10,
            monotonic_cst=signs,
            early_stopping=False,
            random_state=0,
        ).fit(inputs, labels, sample_weight=weights)
        # scikit-learn has no public way to its nodes. A test compares the two sets of logits.
        full = [_filled_out(tree.nodes) for [tree] in grown._predictors]
        return cls(
            intercept=grown._baseline_prediction.item(),
            inputs=[splits["feature_idx"].tolist() for splits, _ in full],
            thresholds=[splits["num_threshold"].clip(max=_FAR).tolist() for splits, _ in full],
            missing_goes_right=[(splits["missing_go_to_left"] == 0).tolist() for splits, _ in full],
            leaves=[leaves["value"].tolist() for _, leaves in full],
        )

    def __call__(self, inputs: Array) -> Array:
        """The logits. NaN is a missing value."""
        starts = range(0, max(len(inputs), 1), _ROWS_AT_ONCE)
        return np.concatenate([self._logits(inputs[at : at + _ROWS_AT_ONCE]) for at in starts])

    def _logits(self, inputs: Array) -> Array:
        columns, thresholds, leaves = self._arrays
        # Each input stands twice: once with its gaps below every threshold, and once above.
        both = np.hstack([np.nan_to_num(inputs, nan=-_FAR), np.nan_to_num(inputs, nan=2 * _FAR)])
        columns = columns + inputs.shape[1] * self._goes_right
        trees = np.arange(len(leaves))
        node = np.zeros((len(inputs), len(trees)), dtype=np.intp)
        for _ in range(DEPTH):
            split = node + _SPLITS * trees
            values = np.take_along_axis(both, columns.take(split), axis=1)
            node = 2 * node + 1 + (values > thresholds.take(split))
        return np.asarray(self.intercept + leaves[trees, node - _SPLITS].sum(1))

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        return np.array(self.inputs), np.array(self.thresholds), np.array(self.leaves)

    @cached_property
    def _goes_right(self) -> Array:
        return np.array(self.missing_goes_right)


def _filled_out(nodes: Any) -> tuple[Any, Any]:
    """A tree's splits and leaves. A leaf above DEPTH becomes a split with itself on both sides."""
    order = [0]
    for place in range(_SPLITS):
        node = nodes[order[place]]
        order += [order[place]] * 2 if node["is_leaf"] else [node["left"], node["right"]]
    return nodes[order[:_SPLITS]], nodes[order[_SPLITS:]]
