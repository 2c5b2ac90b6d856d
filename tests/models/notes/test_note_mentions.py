"""The mentions that a trained version finds, from sentences that are annotated inline."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from support import add_notes, notes, whole

from scoring.contract.version import TrainingOptions
from scoring.models import MODELS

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
    "😀 <ＨＹＰＥＲＴＥＮＳＩＯＮ|hypertension>\r\nNever <smoked|smoking|absent>.",
    "患者<男|sex>，<58岁|age>。否认<高血压|hypertension|absent>、<糖尿病|diabetes|absent>史。",
    "無發熱，<高血壓|hypertension>10年。母親患<冠心病|family_history_cvd|relative>。",
    "<先心病|cvd>，<二尖瓣重度狭窄|cvd>。外伤性蛛网膜下腔出血。",
    "加重，频繁，生命体征平稳。Erosive gastritis, Castleman disease, #10 blade.",
    "Family medical history is significant for <diabetes|diabetes|relative>.",
    "FAMILY HISTORY: The father of the patient died. <Stroke|family_history_cvd|relative> too.",
    "FH: <HTN|hypertension|relative>\n\n<Diabetes|diabetes> is well controlled.",
    "(+) <obesity|obesity> (-) <diabetes|diabetes|absent>",
    "<HTN|hypertension> (+) <DM|diabetes|absent> (-) <CKD|ckd> (+)",
    "<Diabetes|diabetes|absent> ........ NO\n<Sleep apnoea|sleep_apnea> ........ YES",
    "<Hypertension|hypertension>, borderline <diabetes|diabetes|possible>.",
    "Snores. ?<OSA|sleep_apnea|possible>. Denies: cough. <Diabetes|diabetes> on diet.",
    "Denies:\n- cough\n- <diabetes|diabetes|absent>",
    "Denies tremor, history of <diabetes|diabetes|absent> or goiter.",
    "<Diabetes|diabetes|absent> and asthma were ruled out.",
    "Asthma (no inhaler), <hypertension|hypertension>.",
    "Obesity and smoking are major risk factors for stroke.",
    "Smoking: he doesn't <smoke|smoking|absent>.",
    "<p>No&nbsp;<b><CKD|ckd|absent></b></p><p><DIABETES|diabetes></p>",
    "NO HISTORY OF <DIABETES|diabetes|absent>. MOTHER HAS <HYPERTENSION|hypertension|relative>.",
    "On <dialysis|ckd|treatment> and <CPAP|sleep_apnea|treatment>, s/p <CABG|cvd|treatment>.",
    "A <54 y/o|age> <RHF|sex>. A <60 y/o|age> with RHF. A XX-year-old (wo)man. On male hormones.",
    "She went on to deliver a vigorous <male|sex|other>. The female infant weighed 7 pounds.",
    "This is a <male infant|sex>.",
    "Lives with <22-year-old|age|other> mother Ann.",
    "It is unknown whether the patient has a history of diabetes.",
    "There were no complications during pregnancy such as diabetes.",
    "No complications such as <hypertension|hypertension|absent>.",
    "She was <counseled on smoking cessation|smoking>.",
    "The patient is a <newborn|age> <female|sex>. The baby was crying. Seizures as an infant.",
    "She does not want to get diabetes. <CKD|ckd|possible> is certainly in the differential.",
    "无<烟|smoking|absent><酒|alcohol_abuse|absent>嗜好。有<T2DM|diabetes>，<HTN|hypertension>。",
]
# Model-written sentences, with the status that each must give.
CASES, LAYOUTS = (
    pl.read_csv(Path(__file__).with_name(name), columns=["text", "factor", "status"])
    for name in ("note_cases.csv", "note_layouts.csv")
)
MARK = re.compile(r"<([^|<>]+)\|(\w+)\|?(\w*)>")


def assert_extracts(scorer, marked):
    mentions = scorer(notes([MARK.sub(r"\1", marked)])).details["mentions"]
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


def test_a_note_is_read_the_same_whatever_shares_its_batch(scorers):
    texts = [MARK.sub(r"\1", marked) for marked in MARKED] + CASES["text"].to_list()
    together = scorers["notes"](notes(texts))
    alone = [scorers["notes"]({"notes": one}) for one in notes(texts)["notes"].iter_slices(1)]
    assert together.details["mentions"].equals(
        pl.concat(made.details["mentions"] for made in alone)
    )
    assert together.scores["probability"].to_list() == pytest.approx(
        [made.scores["probability"].item() for made in alone], abs=1e-5
    )


def test_every_case_gets_its_status_in_note_factors(trained):
    cases = pl.concat([CASES, LAYOUTS])
    add_notes(trained, cases["text"])
    trained.run("notes")
    found = trained.rows("SELECT note_id, factor, status FROM reporting.note_factors")
    statuses = {(note, factor): status for note, factor, status in found}
    assert [
        (text, factor, statuses.get((str(number), factor)))
        for number, (text, factor, _) in enumerate(cases.rows())
    ] == cases.rows()


def test_a_few_unlabelled_notes_give_extraction_and_the_starter_and_leave_no_word_behind():
    records = whole(notes(["Zebulon Quixote, MRN 8675309, has a cough."] * 3))
    artifact = MODELS["notes"].train(records, TrainingOptions())
    scorer = MODELS["notes"].load(artifact)

    assert "Too few outcomes" in artifact.card.starters["cvd"].why
    texts = [
        "Had a stroke.",
        "既往有冠心病。",
        "Denies stroke.",
        "His father had a stroke.",
        "Cough.",
    ]
    scores = scorer(notes(texts)).scores
    assert (scores["probability"] > 0.5).to_list() == [True, True, False, False, False]
    assert set(scores["flags"]) == {"starter model, not trained at this site"}
    stored = f"{artifact.card!r}{json.dumps(artifact.state)}".encode() + artifact.weights
    assert not re.search(rb"zebulon|quixote|8675309", stored.lower())
    for marked in MARKED:
        assert_extracts(scorer, marked)
