"""Times, ages, readings and amounts of drink."""

import pytest
from support import notes


def only(scorer, text, *columns):
    [row] = scorer(notes([text])).details["mentions"].select(columns).rows()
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
    assert scorers["notes"](notes([text])).details["mentions"].is_empty()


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
