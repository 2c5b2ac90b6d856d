"""Folds by patient."""

import numpy as np
import polars as pl

from scoring.models.common.folds import deal_folds


def test_folds_keep_a_patient_together_and_share_out_the_outcomes():
    examples = pl.DataFrame({"patient_id": list(range(100)) * 2}).with_columns(
        label=pl.int_range(pl.len()) < 10
    )
    dealt = deal_folds(examples, ["label"], np.random.default_rng(0))
    assert dealt.unique(["patient_id", "fold"]).height == 100
    assert dealt.group_by("fold").agg(pl.col("label").sum())["label"].to_list() == [2] * 5
