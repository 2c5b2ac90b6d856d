"""Cross-validation by patient: each fold in turn is the test fold."""

from collections.abc import Callable

import polars as pl

from scoring.contract.progress import Progress, silent
from scoring.models.common.folds import FOLDS, rotated


def cross_validate(
    examples: pl.DataFrame,
    fit_and_test: Callable[[pl.DataFrame], pl.DataFrame],
    progress: Progress = silent,
    step: str = "Cross-validating",
) -> pl.DataFrame:
    """The rows that `fit_and_test` gives for each fold, one fold after another.

    It is handed all the examples in their own order, with `fold` renumbered so that the fold to
    test is TEST_FOLD. So it fits just as `train` does, and gives back the test fold's rows with a
    column for each prediction. Here the prediction is the mean of the other folds:

    >>> def mean_of_the_rest(examples):
    ...     mean = examples.remove(fold=0)["value"].mean()
    ...     return examples.filter(fold=0).with_columns(predicted=mean)
    >>> examples = pl.DataFrame({"fold": [0, 1, 2, 3, 4], "value": [8, 0, 0, 0, 4]})
    >>> cross_validate(examples, mean_of_the_rest)["predicted"].to_list()
    [1.0, 3.0, 3.0, 3.0, 2.0]
    """
    tested = []
    for fold in range(FOLDS):
        progress(step, fold / FOLDS)
        tested.append(fit_and_test(rotated(examples, fold)))
    return pl.concat(tested)
