"""Which notes are most likely to be read wrongly, so that reviewers see those first.

Two simple models learn to imitate the version's own answers, each on notes other than the one that
it then judges. One reads the words around each term, and the other all the words of the note. Where
they disagree with the version, its answer is unlike those that it gives elsewhere.
"""

import numpy as np
import polars as pl
from scipy.sparse import csr_matrix, hstack
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression

from scoring.contract.vocabulary.factors import AGE_AND_SEX
from scoring.evaluation.logistic import Array
from scoring.models.notes.corrections.reviser import context_features
from scoring.models.notes.detector.starter import CONFIRMS_CVD
from scoring.models.notes.extractor import Extracted
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.tokens import Tokens, encode

_FOLDS = 5
# A note's words tell less than a term's neighbours do.
_WEIGHT_OF_WORDS = 0.5
# TF-IDF's values are small, and need a weaker penalty.
_WORDS_C = 10
# The mentions on which a note's factors and its cardiovascular disease rest.
_DECIDES = CONFIRMS_CVD | (
    (pl.col("kind") == "statement") & ~pl.col("factor").is_in([*AGE_AND_SEX, "cvd"])
)


def most_doubtful(notes: pl.DataFrame, extracted: Extracted, rules: Rules) -> pl.DataFrame:
    """The notes, from the most doubtful. A patient's second comes after everyone's first.

    A patient's notes are often copies of each other, and would teach the same thing.
    """
    stated = extracted.mentions.filter(
        _DECIDES,
        (pl.col("subject") == "patient") | (pl.col("factor") == "family_history_cvd"),
        assertion="present",
    )
    doubt = _doubt_of_terms(extracted.tokens, stated, rules)
    doubt += _WEIGHT_OF_WORDS * _doubt_of_words(extracted.tokens, stated)
    ranked = notes[np.argsort(-doubt, kind="stable")]
    return ranked.sort(pl.int_range(pl.len()).over("patient_id"), maintain_order=True)


def _doubt_of_terms(tokens: Tokens, stated: pl.DataFrame, rules: Rules) -> Array:
    """For each note: how far the words around its terms speak against its factors."""
    found = rules.terms(tokens)
    spans = rules.describe(tokens, found, found.matches).filter(_DECIDES)
    if spans.is_empty():
        return np.zeros(len(tokens.texts))
    is_stated = np.isin(spans["first"], stated.filter(subject="patient")["first"])
    buckets, offsets = context_features(tokens, spans)
    rows = np.repeat(np.arange(spans.height), np.diff(offsets.numpy(), append=len(buckets)))
    features = hstack(
        [
            _counts(rows, buckets.numpy()),
            _counts(np.arange(spans.height), spans["entry"].to_numpy()),
        ]
    )
    chance = _second_opinion(features.tocsr(), is_stated, spans["note"].to_numpy())

    # One sound mention is enough for a factor, and one missed is enough to lose it.
    best_stated = pl.col("chance").filter("is_stated").max()
    factors = (
        spans.with_columns(is_stated=is_stated, chance=chance)
        .group_by("note", "factor", maintain_order=True)
        .agg(doubt=pl.coalesce(1 - best_stated, pl.col("chance").max()))
    )
    return np.bincount(factors["note"], factors["doubt"] ** 2, len(tokens.texts))


def _doubt_of_words(tokens: Tokens, stated: pl.DataFrame) -> Array:
    """For each note: how far its words suggest other factors, as when a term is unknown."""
    notes = np.arange(len(tokens.texts))
    _, word_of_form = encode(tokens.vocabulary.str.to_lowercase())
    counts = _counts(tokens.note, word_of_form[tokens.form])
    features = TfidfTransformer(sublinear_tf=True).fit_transform(counts)
    doubt = np.zeros(len(notes))
    for mentions in stated.partition_by("factor"):
        has_factor = np.isin(notes, mentions["note"])
        chance = _second_opinion(features, has_factor, notes, C=_WORDS_C, class_weight="balanced")
        doubt += (chance - has_factor) ** 2
    return doubt


def _second_opinion(features: csr_matrix, answers: Array, notes: Array, **options: object) -> Array:
    """Each answer's chance, by a regression that was fitted to the other folds' notes."""
    chance = answers.astype(float)
    for fold in np.unique(notes % _FOLDS):
        judged = notes % _FOLDS == fold
        # From one kind of answer there is nothing to learn, and so no opinion.
        if len(np.unique(answers[~judged])) > 1:
            model = LogisticRegression(solver="liblinear", random_state=0, **options)
            model.fit(features[~judged], answers[~judged])
            chance[judged] = model.predict_proba(features[judged])[:, 1]
    return chance


def _counts(rows: Array, columns: Array) -> csr_matrix:
    return csr_matrix((np.ones(len(rows)), (rows, columns)))
