"""Training the notes model: the extractor on any notes, then the detector on the labelled ones."""

import polars as pl
from safetensors.torch import save

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, Card, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.drift import spreads_of
from scoring.evaluation.metrics import measure
from scoring.models.notes.agreement import agreement
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.detector import Detector, Notes
from scoring.models.notes.extraction import Extractor
from scoring.models.notes.learning import fit_classifier, fit_extractor
from scoring.models.notes.lexicon import Lexicon
from scoring.models.notes.rules import Rules
from scoring.models.notes.scorer import CUT_POINTS, State, both, note_inputs
from scoring.models.notes.sizes import SIZES
from scoring.models.scores import tested_rows
from scoring.models.training import TEST_FOLD, at_most, require_outcomes, seeded


def train(records: Records, options: TrainingOptions) -> Artifact:
    lexicon, sizes = Lexicon.shipped(options.lexicon), SIZES[options.method]
    rules = Rules(lexicon)
    calibration, metrics, untrained = None, {}, {}
    with seeded(options.seed) as random:
        corpus = Corpus.of(records, options, random)
        labelled, test = corpus.labelled, corpus.labelled.filter(fold=TEST_FOLD)
        seen = corpus.without_patients(corpus.kept_back())
        try:
            require_outcomes(labelled, "a note labelled cvd")
            seen = seen.without_patients(test)
        except NotReady as error:
            untrained["cvd"] = f"{error} Risk factors are still extracted."
        extractor = fit_extractor(seen, rules, sizes, random)
        detector = Detector(rules.terms, sizes)
        scores, rows = {}, pl.DataFrame()
        if not untrained:
            notes = Notes.of(extractor(labelled["text"]), sizes)
            calibration, tested = fit_classifier(detector, notes, labelled, sizes)
            metrics["cvd"] = measure(test, tested)
            scores["cvd"] = tested
            rows = tested_rows(test, "cvd", "note_date", tested, CUT_POINTS)
        sample = at_most(seen.notes, 2000, random)
        spreads = spreads_of(
            note_inputs(sample["text"], extractor(sample["text"]).mentions), scores
        )
    stated = labelled["cvd"].count()
    remarks = [
        f"Labels for cvd: {stated:,} from the notes' cvd column, and "
        f"{labelled.height - stated:,} from diagnosis codes.",
        *_about_corrections(records["corrections"].height, corpus, seen, extractor),
    ]
    card = Card(
        options=options,
        metrics=metrics,
        untrained=untrained,
        remarks=remarks,
        spreads=spreads,
        cut_points={"cvd": CUT_POINTS},
    )
    state = State(
        sizes=sizes, lexicon=lexicon, taught_words=extractor.taught_words, calibration=calibration
    )
    weights = save(both(extractor, detector).state_dict())
    return Artifact(card, state.model_dump(mode="json"), weights, rows)


def _about_corrections(
    stored: int, corpus: Corpus, seen: Corpus, extractor: Extractor
) -> list[str]:
    remarks, kept_back = [], corpus.kept_back()
    if corpus.corrected.height:
        remarks.append(f"Corrected notes learned from: {seen.corrected.height:,}.")
    if stale := stored - corpus.corrected.height:
        remarks.append(f"Corrections left out, as their notes have changed or gone: {stale:,}.")
    if kept_back.height:
        figures = "; ".join(
            "{}: span F1 {:.3f}, or {:.3f} with assertion and subject".format(name, *row.values())
            for name, row in agreement(extractor, kept_back).items()
        )
        remarks.append(f"On {kept_back.height:,} corrected notes kept back, {figures}.")
    return remarks
