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


def test_another_seed_and_more_patients_leave_out_much_the_same_ones():
    def dealt(patients, seed):
        examples = pl.DataFrame({"patient_id": range(patients)})
        examples = examples.with_columns(label=pl.col("patient_id") % 10 == 0)
        return deal_folds(examples, ["label"], np.random.default_rng(seed)).head(2000)["fold"]

    first, reseeded, grown = dealt(2000, 0), dealt(2000, 1), dealt(2500, 1)

    assert ((first == 0) == (reseeded == 0)).all()
    assert (first != reseeded).mean() > 0.5
    assert (grown.filter(first == 0) == 0).mean() > 0.9
