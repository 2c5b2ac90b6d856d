"""Comparing taggers with no annotations: which recovers the lexicon's spans despite typos?"""

import numpy as np
import polars as pl

from scoring.contract.evidence import Row, Table
from scoring.models.common.folds import TEST_FOLD, deal_folds
from scoring.models.common.seeding import at_most
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.agreement import span_f1
from scoring.models.notes.corrections.annotations import Corrections
from scoring.models.notes.extractor import Extractor, Taught
from scoring.models.notes.extractor_training import MAX_NOTES
from scoring.models.notes.methods import Sizes
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.tagger.augmentation import MISSPELT_SHARE, misspell
from scoring.models.notes.tagger.network import Tagger, TaggerInput, windows_around
from scoring.models.notes.tagger.training import train_tagger
from scoring.models.notes.tagger.training_set import make_training_set
from scoring.models.notes.text.spans import in_spans
from scoring.models.notes.text.tokenizer import tokenize


def compare_taggers(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Table:
    notes = deal_folds(at_most(corpus.notes, MAX_NOTES, random), [], random)
    training_texts = notes.remove(fold=TEST_FOLD)["text"]
    if training_texts.is_empty():
        return Table("taggers", [], "Two patients with notes are needed.")

    terms = rules.terms
    clean = tokenize(notes.filter(fold=TEST_FOLD)["text"])
    truth = terms(clean, respell=False)
    misspelt = clean.with_forms(misspell(clean.forms(), truth.in_term, random))
    hints = terms(misspelt).matches
    hinted = TaggerInput.of(misspelt, hints)
    unhinted = TaggerInput.unhinted(misspelt)
    windows = windows_around(clean, in_spans(truth.matches, len(clean)))

    def f1(found: pl.DataFrame) -> float:
        return span_f1(found, truth.matches, ["first", "last", "label"])

    by_rules = terms(misspelt, respell=False).matches
    rows: list[Row] = [{"method": "rules alone", "span F1": f1(by_rules)}]
    no_corrections = Corrections(corpus.corrected.clear(), terms)
    untaught = Extractor(rules, sizes, Taught())
    examples = make_training_set(tokenize(training_texts), no_corrections, untaught, random)
    for name, units in (("CRF", 0), ("BiLSTM-CRF", sizes.tagger)):
        tagger = Tagger(len(terms.labels), sizes.model_copy(update={"tagger": units}))
        train_tagger(tagger, examples, random)
        rows.append(
            {
                "method": name,
                "span F1": f1(tagger.spans(hinted, windows)),
                "without the lexicon's hints": f1(tagger.spans(unhinted, windows)),
            }
        )
    note = (
        f"On unseen patients' notes, with {MISSPELT_SHARE:.0%} of the long words of terms "
        "misspelt. The truth is the lexicon's spans before the slips, so this measures robustness "
        "and not accuracy."
    )
    return Table("taggers", rows, note)
