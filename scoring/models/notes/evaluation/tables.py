"""The tables that `evaluate notes` gives, as far as the site's labels and corrections allow."""

import numpy as np

from scoring.contract.evidence import Table
from scoring.contract.frames import Records
from scoring.contract.progress import Progress
from scoring.contract.version import EvaluationOptions, TrainingOptions
from scoring.errors import NotReady
from scoring.models.common.census import require_outcomes
from scoring.models.common.seeding import seeded
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.agreement import agreement
from scoring.models.notes.evaluation.cross_validation import compare_detectors
from scoring.models.notes.evaluation.misspellings import compare_taggers
from scoring.models.notes.extractor_training import train_extractor
from scoring.models.notes.methods import METHODS, Sizes
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules


def evaluate(
    records: Records, options: TrainingOptions, wanted: EvaluationOptions, progress: Progress
) -> list[Table]:
    rules = Rules(Lexicon.shipped(options.lexicon))
    sizes = METHODS[options.method]
    tables = []
    with seeded(options.seed) as random:
        corpus = Corpus.of(records, options, random)
        has_corrections = not corpus.kept_back().is_empty()
        try:
            require_outcomes(corpus.labelled, "a note labelled cvd")
            table = compare_detectors(corpus, rules, sizes, wanted.thorough, random, progress)
            tables.append(table)
        except NotReady as error:
            if not (wanted.thorough or has_corrections):
                raise
            tables.append(Table("cvd", [], str(error)))
        progress("Evaluating notes: extraction", None)
        if has_corrections:
            tables.append(_against_corrections(corpus, rules, sizes, random))
        if wanted.thorough:
            tables.append(compare_taggers(corpus, rules, sizes, random))
    return tables


def _against_corrections(
    corpus: Corpus, rules: Rules, sizes: Sizes, random: np.random.Generator
) -> Table:
    kept_back = corpus.kept_back()
    extractor = train_extractor(corpus.without_patients(kept_back), rules, sizes, random)
    rows = [{"method": name} | row for name, row in agreement(extractor, kept_back).items()]
    note = f"On {kept_back.height:,} corrected notes that training did not see."
    return Table("mentions, against corrections", rows, note)
