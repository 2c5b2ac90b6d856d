"""Trees as plain numbers."""

import numpy as np
import pytest
from sklearn.ensemble import HistGradientBoostingClassifier

from scoring.models.common.trees import Trees


def test_stored_trees_give_the_logits_of_scikit_learn_and_keep_to_their_signs(monkeypatch):
    grown = []
    fit = HistGradientBoostingClassifier.fit

    def fit_and_keep(*arguments, **options):
        grown.append(fit(*arguments, **options))
        return grown[0]

    monkeypatch.setattr(HistGradientBoostingClassifier, "fit", fit_and_keep)
    random = np.random.default_rng(0)
    inputs = random.normal(size=(600, 3))
    is_missing = random.random(inputs.shape) < 0.2
    labels = inputs[:, 0] - inputs[:, 1] + 2 * is_missing[:, 2] > random.normal(size=600)
    inputs[is_missing] = np.nan
    trees = Trees.fit(inputs, labels, np.ones(600), signs=[0, 1, 0], count=20)
    stored = Trees.model_validate_json(trees.model_dump_json())

    assert stored(inputs) == pytest.approx(grown[0].decision_function(inputs))
    assert (stored(inputs + np.array([0, 1, 0])) >= stored(inputs)).all()
