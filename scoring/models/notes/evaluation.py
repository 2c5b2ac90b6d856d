"""Cross-validating the notes model beside its baselines."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import torch

from scoring.contract.evidence import Row, Table
from scoring.contract.frames import Records
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.logistic import Array
from scoring.evaluation.metrics import Confusion, Tally, at_cut, estimate
from scoring.models.notes import baselines
from scoring.models.notes.agreement import agreement, span_f1
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections import Corrections
from scoring.models.notes.detector import Classifier, Detector, Notes
from scoring.models.notes.extraction import Extracted
from scoring.models.notes.learning import MAX_NOTES, fit_classifier, fit_extractor
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.noise import misspell
from scoring.models.notes.rules import Rules
from scoring.models.notes.sizes import SIZES, Sizes
from scoring.models.notes.tagger import Sheet, Tagger, windows
from scoring.models.notes.tagger_training import make_lessons, train_tagger
from scoring.models.notes.terms import Terms, marked
from scoring.models.notes.tokens import tokenize
from scoring.models.training import (
    FOLDS,
    TEST_FOLD,
    at_most,
    deal_folds,
    require_outcomes,
    rotated,
    seeded,
)

FIGURES = {
    "AUROC": Tally.auroc,
    "weighted F1": at_cut(0.5, Confusion.weighted_f1),
    "F1": at_cut(0.5, Confusion.f1),
    "Brier": Tally.brier,
}


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    thorough = wanted.thorough
    rules, sizes = Rules(Lexicon.shipped(options.lexicon)), SIZES[options.method]
    tables = []
    with seeded(options.seed) as random:
        corpus = Corpus.of(records, options, random)
        kept_back = corpus.kept_back()
        try:
            require_outcomes(corpus.labelled, "a note labelled cvd")
            tables.append(_detection(corpus, rules, sizes, thorough, random, progress))
        except NotReady as error:
            if not (thorough or kept_back.height):
                raise
            tables.append(Table("cvd", [], str(error)))
        progress("Evaluating notes: extraction", None)
        if kept_back.height:
            extractor = fit_extractor(corpus.without_patients(kept_back), rules, sizes, random)
            rows = [{"method": m} | row for m, row in agreement(extractor, kept_back).items()]
            note = f"On {kept_back.height:,} corrected notes that training did not see."
            tables.append(Table("mentions, against corrections", rows, note))
        if thorough:
            tables.append(_taggers(corpus, rules, sizes, random))
    return tables


def _detection(
    corpus: Corpus,
    rules: Rules,
    sizes: Sizes,
    thorough: bool,
    random: np.random.Generator,
    progress: Progress,
) -> Table:
    """Each fold is tested by a model trained afresh, embeddings and all, as `train` would."""
    labelled = corpus.labelled
    found: dict[str, Array] = defaultdict(lambda: np.zeros(labelled.height))
    for fold in range(FOLDS):
        progress("Evaluating notes", fold / FOLDS)
        examples = rotated(labelled, fold)
        test = (examples["fold"] == TEST_FOLD).to_numpy()
        seen = corpus.without_patients(examples.filter(test))
        extractor = fit_extractor(seen, rules, sizes, random)
        extracted = extractor(examples["text"])
        # Seeded apart, so that asking for more methods changes none of the others.
        with seeded(int(random.integers(2**32))):
            for name, network, notes in _networks(extracted, rules.terms, sizes, thorough):
                found[name][test] = fit_classifier(network, notes, examples, sizes)[1]
        found["TF-IDF"][test] = baselines.linear(examples, svm=False)
        if thorough:
            found["SVM"][test] = baselines.linear(examples, svm=True)
    found["keyword rules"] = baselines.keywords(rules(labelled["text"]), labelled.height)
    rows: list[Row] = [{"method": m, **estimate(labelled, p, FIGURES)} for m, p in found.items()]
    note = (
        f"Five folds by patient: {labelled.height:,} notes, {labelled['label'].sum():,} with "
        "present or past cardiovascular disease. It is no forecast. F1 is at 0.5."
    )
    return Table("cvd", rows, note)


def _networks(
    extracted: Extracted, terms: Terms, sizes: Sizes, thorough: bool
) -> Iterator[tuple[str, Classifier, Notes]]:
    notes = Notes.of(extracted, sizes)
    yield "RFAB", Detector(terms, sizes), notes
    if not thorough:
        return
    yield "RFAB, no attention", Detector(terms, sizes, attention=False), notes
    yield "RFAB, no labels", Detector(terms, sizes, labelled=False), notes
    untrained = torch.randn_like(extracted.vectors) * extracted.vectors.std()
    at_random = Notes.of(replace(extracted, vectors=untrained), sizes)
    yield "RFAB, random embeddings", Detector(terms, sizes), at_random
    whole = Notes.of(extracted, sizes.model_copy(update={"whole_text": True}))
    yield "ConvNet", baselines.ConvNet(sizes), whole
    yield "LSTM", baselines.TextLSTM(sizes), whole


def _taggers(corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator) -> Table:
    """With no annotations at hand: who recovers the lexicon's spans once words are misspelt?"""
    notes = deal_folds(at_most(corpus.notes, MAX_NOTES, random), [], random)
    test = pl.col("fold") == TEST_FOLD
    if notes.filter(~test).is_empty():
        return Table("taggers", [], "Two patients with notes are needed.")
    clean, terms = tokenize(notes.filter(test)["text"]), rules.terms
    truth = terms(clean, respell=False)
    slipped = clean.with_forms(misspell(clean.forms(), truth.inside, random))
    matches, keys = terms(slipped).matches, ["first", "last", "label"]
    seen = tokenize(notes.filter(~test)["text"])
    lessons = make_lessons(seen, Corrections(corpus.corrected.clear(), terms), terms, random)
    plain = terms(slipped, respell=False).matches
    rows: list[Row] = [{"method": "rules alone", "span F1": span_f1(plain, truth.matches, keys)}]
    runs = windows(clean, marked(truth.matches, len(clean)))
    for name, units in (("CRF", 0), ("BiLSTM-CRF", sizes.tagger)):
        tagger = Tagger(len(terms.labels), sizes.model_copy(update={"tagger": units}))
        train_tagger(tagger, lessons, random)
        hinted, unhinted = (
            span_f1(tagger.spans(Sheet.of(slipped, hints), runs), truth.matches, keys)
            for hints in (matches, matches.clear())
        )
        rows.append({"method": name, "span F1": hinted, "without the lexicon's hints": unhinted})
    note = (
        "On unseen patients' notes, with 40% of the long words of terms misspelt. The truth is "
        "the lexicon's spans before the slips, so this measures robustness and not accuracy."
    )
    return Table("taggers", rows, note)
