"""What a site gains by correcting notes. It needs no database.

    python benchmarks/corrections.py DATA_FOLDER [export] [hidden] [paper]

The folder holds mtsamples. With no part named, all three run.

export   errors in the 50 notes that `corrections export` would pick, against chance
hidden   how much 200 corrected notes win back, when a third of the lexicon's phrases are hidden
paper    the paper's tagger, against the number of annotated notes

No person annotated spans. In the last two parts the full lexicon's mentions stand in for a
reviewer's, so they measure learning, and not clinical accuracy.
"""

import sys

import numpy as np
import polars as pl
from harness import data_folder, show

from scoring.contract.vocabulary.factors import Span
from scoring.models.common.seeding import seeded
from scoring.models.notes.corpus import Corpus
from scoring.models.notes.corrections.agreement import SAME_MEANING, SAME_SPAN, span_f1
from scoring.models.notes.corrections.annotations import Corrections, as_spans
from scoring.models.notes.corrections.doubt import most_doubtful
from scoring.models.notes.detector.starter import FINDING
from scoring.models.notes.extractor_training import train_extractor
from scoring.models.notes.methods import METHODS
from scoring.models.notes.paper.extractor import train_paper_extractor
from scoring.models.notes.rules.lexicon import Lexicon
from scoring.models.notes.rules.pipeline import Rules
from scoring.models.notes.text.tokenizer import tokenize

FULL = Rules(Lexicon.shipped())
SEEDS = (11, 12)
TEST_NOTES = 600
CORRECTED = 200
EXPORTED = 50
# The last is the size of the paper's training set.
ANNOTATED = (50, 150, 400, 830)


def annotated(notes):
    """With the `spans` that a reviewer who agreed with the full lexicon would leave."""
    encoded = pl.struct(*Span.model_fields).struct.json_encode()
    spans = as_spans(FULL(notes["text"])).group_by("note").agg(spans=encoded.str.join(","))
    numbered = notes.with_columns(note=pl.int_range(pl.len()))
    joined = numbered.join(spans, "note", "left", maintain_order="left")
    return joined.with_columns(spans="[" + pl.col("spans").fill_null("") + "]")


def trained(notes, corrected, rules, seed):
    with seeded(seed) as random:
        corpus = Corpus(notes, notes.clear(), corrected)
        return train_extractor(corpus, rules, METHODS["default"], random)


def split(notes, seed):
    shuffled = notes[np.random.default_rng(seed).permutation(notes.height)]
    return shuffled[TEST_NOTES:], shuffled[:TEST_NOTES]


def with_a_third_hidden(seed):
    random = np.random.default_rng(seed)
    lexicon = Lexicon.shipped()

    def thinned(term):
        kept = [phrase for phrase in lexicon.spell_out(term.phrases) if random.random() >= 1 / 3]
        return term.model_copy(update={"phrases": kept}) if term.factor else term

    return Rules(lexicon.model_copy(update={"terms": list(map(thinned, lexicon.terms))}))


def share_in(spans, others):
    return spans.join(others, SAME_SPAN, "semi").height / spans.height


def hidden(notes, _):
    rows = []
    for seed in SEEDS:
        pool, test = split(notes, seed)
        rules = with_a_third_hidden(seed)
        truth = FULL(test["text"])
        uncorrected = trained(pool, annotated(pool.head(1)).clear(), rules, seed)
        before = uncorrected(test["text"]).mentions
        choices = {
            "by export": most_doubtful(pool, uncorrected(pool["text"]), rules),
            "at random": pool,
        }
        for name, ranked in choices.items():
            # Training keeps a fifth of the corrected notes back.
            taught = ranked.head(CORRECTED).filter(pl.int_range(pl.len()) % 5 > 0)
            after = trained(pool, annotated(taught), rules, seed)(test["text"]).mentions
            recalls = share_in(truth, before), share_in(truth, after)
            rows.append(
                {
                    "notes chosen": name,
                    "seed": seed,
                    "recall before": recalls[0],
                    "recall after": recalls[1],
                    "won back": (recalls[1] - recalls[0]) / (1 - recalls[0]),
                    "precision before": share_in(before, truth),
                    "precision after": share_in(after, truth),
                }
            )
            print(rows[-1], file=sys.stderr)
    show(f"{CORRECTED} corrected notes, with a third of the phrases hidden", rows)


def paper(notes, _):
    pool, test = split(notes, SEEDS[0])
    truth = FULL(test["text"])
    rows = []
    for count in ANNOTATED:
        corrections = Corrections(annotated(pool.head(count)), FULL.terms)
        with seeded(SEEDS[0]) as random:
            unlabelled = tokenize(pool["text"])
            tagger = train_paper_extractor(unlabelled, corrections, FULL, METHODS["paper"], random)
        found = tagger(test["text"]).mentions
        rows.append(
            {
                "annotated notes": count,
                "span F1": span_f1(found, truth, SAME_SPAN),
                "with time": span_f1(found, truth, [*SAME_SPAN, "time_attribute"]),
                "with assertion and subject": span_f1(found, truth, SAME_MEANING),
            }
        )
        print(rows[-1], file=sys.stderr)
    show("The paper's tagger", rows)


def export(notes, folder):
    """An error is a factor or CVD that is `present` by only one of the version and the labels."""
    labels = pl.read_csv(folder / "note_labels.csv", infer_schema=False).drop("age", "sex")
    extractor = trained(notes, annotated(notes.head(1)).clear(), FULL, SEEDS[0])
    extracted = extractor(notes["text"])
    factor = pl.col("factor")
    own = (pl.col("subject") == "patient") | (factor == "family_history_cvd")
    stated = (
        pl.when(factor == "cvd")
        .then(FINDING == "confirmed")
        .otherwise(pl.col("kind") == "statement")
    )
    found = extracted.mentions.filter(own, stated, assertion="present")
    found = found.select(
        "factor", note_id=notes["note_id"].gather(found["note"]), found=True
    ).unique()
    pairs = labels.unpivot(index="note_id", variable_name="factor").join(
        found, ["note_id", "factor"], "left"
    )
    is_wrong = pl.col("value").is_in(["present", "true"]).fill_null(False) != pl.col(
        "found"
    ).fill_null(False)
    errors = pairs.group_by("note_id").agg(errors=is_wrong.sum())
    ranked = most_doubtful(notes, extracted, FULL).join(errors, "note_id", maintain_order="left")
    row = {
        "labelled notes": ranked.height,
        "errors": ranked["errors"].sum(),
        f"in the first {EXPORTED}": ranked["errors"].head(EXPORTED).sum(),
        "by chance": EXPORTED * ranked["errors"].mean(),
    }
    show("Errors in the exported notes", [row])


if __name__ == "__main__":
    mtsamples = data_folder(__doc__) / "mtsamples"
    every_note = pl.read_csv(mtsamples / "notes.csv.gz", infer_schema=False)
    for part in (export, hidden, paper):
        if part.__name__ in sys.argv[2:] or not sys.argv[2:]:
            part(every_note["note_id", "patient_id", "text"], mtsamples)
