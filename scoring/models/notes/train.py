"""Training the notes model: the extractor on any notes, then the detector on the labelled ones."""

from scipy.special import expit

from scoring.contract.frames import Records
from scoring.contract.version import Artifact, TrainingOptions
from scoring.errors import NotReady
from scoring.evaluation.drift import distributions_of
from scoring.models.common.card import Split, assemble_artifact
from scoring.models.common.census import count_patients, require_outcomes
from scoring.models.common.folds import TEST_FOLD
from scoring.models.common.seeding import at_most, seeded
from scoring.models.common.starters import MIN_OUTCOMES, Offer
from scoring.models.notes import CVD
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.agreement import agreement
from scoring.models.notes.detector.inputs import DetectorInput
from scoring.models.notes.detector.starter import SOURCE, StarterDetector
from scoring.models.notes.detector.training import train_classifier
from scoring.models.notes.extractor import Extractor
from scoring.models.notes.extractor_training import MIN_NOTES_FOR_PAPER, train_extractor
from scoring.models.notes.methods import METHODS
from scoring.models.notes.paper.detector import detector_class
from scoring.models.notes.paper.extractor import PaperExtractor
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import rules_of
from scoring.models.notes.scorer import State, note_inputs, stored_networks

# So many notes show what the inputs were like, to measure drift against.
DRIFT_SAMPLE = 2000


def train(records: Records, options: TrainingOptions) -> Artifact:
    sizes = METHODS[options.method]
    lexicon = Lexicon.shipped(options.lexicon)
    rules = rules_of(lexicon)
    starter = StarterDetector.shipped()
    offer = Offer(CVD, SOURCE)
    calibration = None
    untrained = {}
    tested = {}
    scores = {}
    with seeded(options.seed) as random:
        corpus = Corpus.of(records, options, random)
        labelled = corpus.labelled.with_columns(index_date="note_date")
        test = labelled.filter(fold=TEST_FOLD)
        seen = corpus.without_patients(corpus.kept_back())
        try:
            require_outcomes(labelled, "a note labelled cvd")
        except NotReady as error:
            untrained[CVD.name] = str(error)
        # With fewer than these, nothing is measured on the test patients.
        if min(count_patients(labelled)) >= MIN_OUTCOMES:
            seen = seen.without_patients(test)
        extractor = train_extractor(seen, rules, sizes, random)
        detector = detector_class(sizes)(rules.terms, sizes)
        if labelled.height:
            extracted = extractor(labelled["text"])
            by_starter = expit(starter.detect(extracted.mentions, labelled.height).logits)
            offer = Offer(CVD, SOURCE, labelled.with_columns(probability=by_starter))
        if not untrained:
            notes = DetectorInput.of(extracted, sizes)
            calibration, probabilities = train_classifier(detector, notes, labelled, sizes)
            tested[CVD.name] = test.with_columns(probability=probabilities)
            scores[CVD.name] = probabilities
        sample = at_most(seen.notes, DRIFT_SAMPLE, random)
        inputs = note_inputs(sample["text"], extractor(sample["text"]).mentions)

    stated = labelled["cvd"].count()
    remarks = [
        f"Labels for cvd: {stated:,} from the notes' cvd column, and "
        f"{labelled.height - stated:,} from diagnosis codes.",
        *_about_corrections(corpus, seen, extractor),
    ]
    state = State(sizes=sizes, lexicon=lexicon, calibration=calibration, starter=starter)
    if isinstance(extractor, PaperExtractor):
        state = state.model_copy(update={"meanings": extractor.meanings})
        remarks.append("The tagger is the paper's. It learned from the corrected notes alone.")
    else:
        state = state.model_copy(update={"taught": extractor.taught})
        if sizes.as_published:
            remarks.append(
                f"The paper's tagger needs {MIN_NOTES_FOR_PAPER} corrected notes to learn from, "
                f"and had {seen.corrected.height:,}. So the lexicon and rules find the mentions."
            )
    return assemble_artifact(
        options,
        state=state,
        network=stored_networks(extractor, detector),
        tested=tested,
        cut_points={CVD.name: options.cut_points_of(CVD)},
        distributions=distributions_of(inputs, scores),
        split=Split.of(seen.notes, test),
        remarks=remarks,
        untrained=untrained,
        # Whoever asks for the paper's detector gets it, if it can be trained.
        starters=[offer] if untrained or not sizes.as_published else [],
    )


def _about_corrections(
    corpus: Corpus, seen: Corpus, extractor: Extractor | PaperExtractor
) -> list[str]:
    remarks = []
    kept_back = corpus.kept_back()
    if corpus.corrected.height:
        remarks.append(f"Corrected notes learned from: {seen.corrected.height:,}.")
    if stale := corpus.corrections - corpus.corrected.height:
        remarks.append(f"Corrections left out, as their notes have changed or gone: {stale:,}.")
    if kept_back.height:
        figures = "; ".join(
            "{}: span F1 {:.3f}, or {:.3f} with assertion and subject".format(name, *row.values())
            for name, row in agreement(extractor, kept_back).items()
        )
        remarks.append(f"On {kept_back.height:,} corrected notes kept back, {figures}.")
    return remarks
