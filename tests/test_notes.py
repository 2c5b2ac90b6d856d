import json
import re

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, add_notes, notes, whole

from scoring.contract.factors import MAX_CHARACTERS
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
CASES = pl.read_csv(ROOT / "tests/note_cases.csv")
MARK = re.compile(r"<([^|<>]+)\|(\w+)\|?(\w*)>")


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


def test_a_note_is_read_the_same_whatever_shares_its_batch(scorers):
    texts = [MARK.sub(r"\1", marked) for marked in MARKED] + CASES["text"].to_list()
    together = scorers["notes"](notes(texts))
    alone = [scorers["notes"]({"notes": one}) for one in notes(texts)["notes"].iter_slices(1)]
    assert together.mentions.equals(pl.concat(made.mentions for made in alone))
    assert together.scores["probability"].to_list() == pytest.approx(
        [made.scores["probability"].item() for made in alone], abs=1e-5
    )


def test_every_case_gets_its_status_in_note_factors(trained):
    add_notes(trained, CASES["text"])
    trained.run("notes")
    found = trained.rows("SELECT note_id, factor, status FROM reporting.note_factors")
    statuses = {(note, factor): status for note, factor, status in found}
    assert [
        (text, factor, statuses.get((str(number), factor)))
        for number, (text, factor, _) in enumerate(CASES.rows())
    ] == CASES.rows()


def only(scorer, text, *columns):
    [row] = scorer(notes([text])).mentions.select(columns).rows()
    return row


@pytest.mark.parametrize(
    ("text", "time", "value"),
    [
        ("History of diabetes.", "continuing", None),
        ("Former smoker.", "before", "former"),
        ("Smoked for years. He quit in 1990.", "before", "former"),
        ("He has not smoked since 1990.", "before", "former"),
        ("Smokes daily and is trying to quit.", "continuing", "current"),
        ("Never smoked.", "continuing", "never"),
        ("吸烟20年，已戒5年。", "before", "former"),
        ("Alcohol abuse, sober since 2001.", "before", None),
        ("Previously on metformin.", "before", None),
        ("HOME MEDICATIONS:\n- metformin", "before", None),
        ("Started on insulin.", "during", None),
        ("Blood pressure is 150/90.", "during", "150/90"),
        ("既往史：血压最高达180/110mmHg", "before", "180/110"),
        ("DISCHARGE MEDICATIONS: lisinopril", "after", None),
        ("出院医嘱：低盐饮食", "after", None),
        ("An 18-month-old.", "none", "1"),
        ("A 14-1/2-year-old.", "none", "14"),
        ("A 3-year-7-month-old.", "none", "3"),
        ("A forty-six-year-old.", "none", "46"),
        ("７２岁", "none", "72"),
        ("五十八岁", "none", "58"),
    ],
)
def test_time_attributes_and_values(scorers, text, time, value):
    assert only(scorers["notes"], text, "time_attribute", "value") == (time, value)


def test_an_age_and_a_sex_in_one_word(scorers):
    mentions = scorers["notes"](notes(["58F with a 16F Foley. T 98.6 F."])).mentions
    assert mentions["text", "factor", "value"].rows() == [
        ("58F", "age", "58"),
        ("58F", "sex", "female"),
    ]


@pytest.mark.parametrize(
    ("text", "reading"),
    [
        ("BP147/84", ("blood_pressure", "147/84", "mmHg", True)),
        ("blood pressure was 120 over 80", ("blood_pressure", "120/80", "mmHg", False)),
        ("血压１３０／９５mmHg", ("blood_pressure", "130/95", "mmHg", True)),
        ("Glucose 98", ("glucose", "98", "mg/dL", False)),
        ("血糖7.8mmol/L", ("glucose", "7.8", "mmol/L", True)),
        ("HbA1c 58 mmol/mol", ("hba1c", "58", "mmol/mol", True)),
        ("A1c: 5.4%", ("hba1c", "5.4", "%", False)),
        ("LDL-C 2,1 mmol/L", ("ldl", "2.1", "mmol/L", False)),
        ("HDL of 31", ("hdl", "31", "mg/dL", True)),
        ("triglycerides 1,250", ("triglycerides", "1250", "mg/dL", True)),
        ("BMI is 31.2 kg/m2", ("bmi", "31.2", "kg/m2", True)),
    ],
)
def test_readings_are_parsed(scorers, text, reading):
    columns = ("text", "kind", "measure", "value", "unit", "abnormal")
    assert only(scorers["notes"], f"Today {text}.", *columns) == (text, "reading", *reading)


def test_goals_dates_and_other_fluids_are_no_readings(scorers):
    text = "Goal BP 130/80. Keep BP below 140/90. Recheck BP 3/12. CSF glucose 60. A1c in 3 months."
    assert scorers["notes"](notes([text])).mentions.is_empty()


@pytest.mark.parametrize(
    ("text", "statuses"),
    [
        ("Drinks two beers a day.", {"absent"}),
        ("Drinks 4-6 beers per night.", {"present"}),
        ("A six-pack of beer daily.", {"present"}),
        ("A bottle of wine a week.", {"absent"}),
        ("EtOH: 30 units/week", {"present"}),
        ("Five cups of coffee a day and alcohol socially.", {"absent"}),
        ("每日饮啤酒1瓶。", {"absent"}),
        ("每天饮白酒三两。", {"present"}),
        ("She uses alcohol.", set()),
        ("Drinks 8 glasses of water a day.", set()),
    ],
)
def test_the_amount_decides_whether_drinking_is_abuse(scorers, text, statuses):
    assert set(scorers["notes"](notes([text])).mentions["assertion"]) == statuses


@pytest.mark.parametrize(
    ("text", "section", "cue"),
    [
        ("Has diabetes.", None, None),
        ("ROS: Denies diabetes.", "review_of_systems", "Denies"),
        ("Family history:\n- cancer\n- diabetes", "family_history", "Family history"),
        ("Dr Quixote: her mother has no diabetes.", "other", "has no; mother"),
        ("既往史：否認糖尿病。", "past_history", "否認"),
    ],
)
def test_the_section_and_the_cue_are_named(scorers, text, section, cue):
    assert only(scorers["notes"], text, "section", "cue") == (section, cue)


def test_the_reasons_are_the_passages_that_the_score_rests_on(scorers):
    passage = "He had a myocardial infarction in 2001."
    text = f"Knee pain. His father had a stroke. {passage} Denies diabetes."
    made = scorers["notes"](notes([text, text.replace(passage, "")]))

    assert made.scores["category_label"].to_list() == ["likely", "unlikely"]
    assert made.passages["note_id", "start_offset", "text"].row(0) == ("0", 36, passage)
    assert "infarction" not in made.scores["reasons"][0]
    assert json.loads(made.scores["reasons"][0])[0]["value"] == "coronary"


def test_the_network_finds_misspellings_that_the_lexicon_cannot(scorers):
    slips = ["hypertenson", "hyperension", "hyperlipdemia", "dyslipidimia", "athersclerosis"]
    slips += ["cardiomyopthy", "hypercholesterolemea", "atherosclerosos", "hyperlipidemea"]
    assert scorers["notes"].extract.rules(pl.Series(slips)).is_empty()
    mentions = scorers["notes"](notes([f"History of {slip}." for slip in slips])).mentions
    assert mentions["text"].to_list() == slips


@given(st.lists(st.text(st.characters(codec="utf-8"), max_size=30), min_size=1, max_size=4))
def test_offsets_are_code_points_of_the_stored_text(scorers, noises):
    texts = [f"{noise}\n\n(糖尿病) {noise}" for noise in noises]
    made = scorers["notes"](notes(texts + noises))
    assert made.scores.height == 2 * len(texts)
    found = set(made.mentions["note_id", "start_offset", "end_offset", "text"].rows())
    assert found >= {(str(n), len(x) + 3, len(x) + 6, "糖尿病") for n, x in enumerate(noises)}


def test_empty_and_overlong_notes_get_a_reason(scorers):
    long = "No cough today. " * 20_000 + "Has diabetes."
    made = scorers["notes"](notes(["", " \n-<br>", "x" * (MAX_CHARACTERS + 1), long]))
    assert made.scores.sort("subject_id")["reason"].to_list() == [
        "empty note",
        "empty note",
        "note longer than 1,000,000 characters",
        None,
    ]
    assert made.mentions["start_offset"].to_list() == [long.index("diabetes")]


def test_a_few_unlabelled_notes_still_give_extraction_and_leave_no_word_behind():
    records = whole(notes(["Zebulon Quixote, MRN 8675309, has a cough."] * 3))
    artifact = MODELS["notes"].train(records, TrainingOptions())
    scorer = MODELS["notes"].load(artifact)

    assert "Too few outcomes" in artifact.card.untrained["cvd"]
    assert scorer(records).scores["reason"].to_list() == ["too few outcomes to train on"] * 3
    stored = f"{artifact.card!r}{json.dumps(artifact.state)}".encode() + artifact.weights
    assert not re.search(rb"zebulon|quixote|8675309", stored.lower())
    for marked in MARKED:
        assert_extracts(scorer, marked)
