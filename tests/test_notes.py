import itertools
import json
import re
from datetime import date

import polars as pl
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from support import whole

from scoring.contract.version import TrainingOptions
from scoring.models import MODELS
from scoring.models.notes.crf import CRF
from scoring.models.notes.extraction import MAX_CHARACTERS
from scoring.models.notes.lexicon import Lexicon

# Each mention is marked <text|factor|what differs from a present statement about the patient>.
MARKED = [
    "A <61-year-old|age> <man|sex> with <HTN|hypertension> and <obesity|obesity>.",
    "Denies <diabetes|diabetes|absent>, asthma or <high cholesterol|dyslipidemia|absent>.",
    "No cough but has <sleep apnea|sleep_apnea>. Possible <CKD|ckd|possible>.",
    "SOCIAL HISTORY: No <tobacco|smoking|absent> or <alcohol|alcohol_abuse|absent>.",
    "<Diabetes|diabetes|absent>: no  <Hypertension|hypertension>: yes",
    "<Diabetes|diabetes>: no complications.",
    "Denies\n<diabetes|diabetes|absent>.\nNo asthma\n- <hypertension|hypertension>",
    "Her mother has <diabetes|diabetes|relative>. Her husband <smokes|smoking|other>.",
    "FAMILY HISTORY:\n- <Stroke|family_history_cvd|relative>\nASSESSMENT:\n1. <CAD|cvd>",
    "Pulmonary hypertension. Prepped with alcohol. A pad was placed. Hypotension resolved.",
    "The risks include bleeding, stroke and death.",
    "<BP 150/90|hypertension|reading>, on <metformin|diabetes|drug>.",
    "😀 <ＨＹＰＥＲＴＥＮＳＩＯＮ|hypertension>\r\n<Never smoked|smoking|absent>.",
    "患者<男|sex>，<58岁|age>。否认<高血压|hypertension|absent>、<糖尿病|diabetes|absent>史。",
    "無發熱，<高血壓|hypertension>10年。母親患<冠心病|family_history_cvd|relative>。",
    "<先心病|cvd>，<二尖瓣重度狭窄|cvd>。外伤性蛛网膜下腔出血。",
    "加重，频繁，生命体征平稳。Erosive gastritis, Castleman disease, #10 blade.",
]
MARK = re.compile(r"<([^|>]+)\|(\w+)\|?(\w*)>")


def notes(texts):
    ids = [str(number) for number in range(len(texts))]
    frame = pl.DataFrame({"note_id": ids, "patient_id": ids, "text": texts})
    return {"notes": frame.with_columns(note_date=date(2020, 1, 1))}


def assert_extracts(scorer, marked):
    mentions = scorer(notes([MARK.sub(r"\1", marked)])).mentions
    usual = {"present", "statement", "patient"}
    found = [
        (text, factor, " ".join(sorted(set(aspects) - usual)))
        for text, factor, *aspects in mentions[
            "text", "factor", "kind", "assertion", "subject"
        ].rows()
    ]
    assert found == MARK.findall(marked)


@pytest.mark.parametrize("marked", MARKED)
def test_mentions_and_their_context(scorers, marked):
    assert_extracts(scorers["notes"], marked)


@pytest.mark.parametrize(
    ("text", "time", "value"),
    [
        ("History of diabetes.", "continuing", None),
        ("Former smoker.", "before", None),
        ("Previously on metformin.", "before", None),
        ("Blood pressure is 150/90.", "during", None),
        ("DISCHARGE MEDICATIONS: lisinopril", "after", None),
        ("An 18-month-old.", "none", "1"),
        ("A 14-1/2-year-old.", "none", "14"),
        ("A 3-year-7-month-old.", "none", "3"),
        ("７２岁", "none", "72"),
    ],
)
def test_time_attributes_and_values(scorers, text, time, value):
    assert scorers["notes"](notes([text])).mentions["time_attribute", "value"].rows() == [
        (time, value)
    ]


def test_the_network_finds_misspellings_that_the_lexicon_cannot(scorers):
    slips = ["hypertenson", "hyperension", "hyperlipdemia", "dyslipidimia", "athersclerosis"]
    slips += ["cardiomyopthy", "hypercholesterolemea", "atherosclerosos", "hyperlipidemea"]
    assert not set(slips) & {p for term in Lexicon.shipped().terms for p in term.spelled_out()}
    mentions = scorers["notes"](notes([f"History of {slip}." for slip in slips])).mentions
    assert len(set(mentions["text"]) & set(slips)) >= 6


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=4))
def test_offsets_are_code_points_of_the_stored_text(scorers, noises):
    texts = [f"{noise}\n\n(糖尿病) {noise}" for noise in noises]
    made = scorers["notes"](notes(texts + noises))
    assert made.scores.height == 2 * len(texts)
    found = set(made.mentions["note_id", "start_offset", "end_offset", "text"].rows())
    assert found >= {(str(n), len(x) + 3, len(x) + 6, "糖尿病") for n, x in enumerate(noises)}


def test_empty_and_overlong_notes_get_a_reason(scorers):
    long = "No cough today. " * 20_000 + "Has diabetes."
    made = scorers["notes"](notes(["", " \n-", "x" * (MAX_CHARACTERS + 1), long]))
    assert made.scores.sort("subject_id")["reason"].to_list() == [
        "empty note",
        "empty note",
        "note longer than 1,000,000 characters",
        None,
    ]
    assert made.mentions["start_offset"].to_list() == [long.index("diabetes")]


def test_a_few_unlabelled_notes_still_give_extraction_and_leave_no_word_behind():
    records = whole(notes(["Zebulon Quixote has a cough."] * 3))
    artifact = MODELS["notes"].train(records, TrainingOptions())
    scorer = MODELS["notes"].load(artifact)

    assert "Too few outcomes" in artifact.card.untrained["cvd"]
    assert scorer(records).scores["reason"].to_list() == ["too few outcomes to train on"] * 3
    assert b"zebulon" not in (json.dumps(artifact.state).encode() + artifact.weights).lower()
    for marked in MARKED:
        assert_extracts(scorer, marked)


@pytest.mark.parametrize("seed", range(6))
def test_the_crf_agrees_with_trying_every_path(seed):
    torch.manual_seed(seed)
    crf, lengths = CRF(5), [4, 2]
    crf.learned.data.normal_()
    emissions = torch.randn(2, 4, 5) + torch.tensor([2.0 * seed, 0, 0, 0, 0])
    real = torch.arange(4) < torch.tensor(lengths)[:, None]

    with torch.no_grad():
        decoded = crf.decode(emissions, real)
        losses = crf.loss(emissions, decoded, real)
        for row, length in enumerate(lengths):
            paths = torch.tensor(list(itertools.product(range(5), repeat=length)))
            before = torch.cat([paths[:, :1] * 0, paths[:, :-1]], 1)
            totals = (emissions[row, range(length), paths] + crf.transitions[before, paths]).sum(1)
            assert decoded[row, :length].tolist() == paths[totals.argmax()].tolist()
            expected = float(totals.logsumexp(0) - totals.max())
            assert float(losses[row]) == pytest.approx(expected, abs=1e-4)
