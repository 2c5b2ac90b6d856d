"""Times, ages, readings and amounts of drink."""

import pytest
from note_formats import mentions


def only(text, *columns):
    [row] = mentions(text).select(columns).rows()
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
        ("PMH: tobacco abuse", "continuing", "current"),
        ("Smoking status: Former", "before", "former"),
        ("发现血糖升高10年余。", "continuing", "raised"),
        ("3年前在当地医院就诊。予以格华止口服。", "before", None),
        ("3年前起病，今收入我科。给予降糖。", "during", None),
        ("<出院医嘱>\n1.拜新同 30mg\n</出院医嘱>", "after", None),
        ("An 18-month-old.", "none", "1"),
        ("A 14-1/2-year-old.", "none", "14"),
        ("A 3-year-7-month-old.", "none", "3"),
        ("A forty-six-year-old.", "none", "46"),
        ("７２岁", "none", "72"),
        ("An 18 m.o. with a cough.", "none", "1"),
        ("A 6 wk.o. with a cough.", "none", "0"),
        ("She just turned 58.", "none", "58"),
        ("Age (years): 58", "none", "58"),
        ("五十八岁", "none", "58"),
    ],
)
def test_time_attributes_and_values(text, time, value):
    assert only(text, "time_attribute", "value") == (time, value)


def test_an_age_and_a_sex_in_one_word():
    found = mentions("58F with a 16F Foley. T 98.6 F.")
    assert found["text", "factor", "value"].rows() == [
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
        ("BP (!) 150/90", ("blood_pressure", "150/90", "mmHg", True)),
        ("Glucose-250", ("glucose", "250", "mg/dL", True)),
        ("A1c (01/02/24): 8.1", ("hba1c", "8.1", "%", True)),
        ("A1c in 2019 was 8.1", ("hba1c", "8.1", "%", True)),
        ("A1c improved from 9.2 to 5.4", ("hba1c", "5.4", "%", False)),
        ("HDL of 31", ("hdl", "31", "mg/dL", True)),
        ("triglycerides 1,250", ("triglycerides", "1250", "mg/dL", True)),
        ("HbA1c | 5.2 %", ("hba1c", "5.2", "%", False)),
        ("收缩压最高180mmHg", ("systolic_pressure", "180", "mmHg", True)),
        ("血压控制不理想", ("blood_pressure", "raised", None, True)),
        ("LVEF 30-35%", ("ejection_fraction", "35", "%", True)),
        ("BMI is 31.2 kg/m2", ("bmi", "31.2", "kg/m2", True)),
    ],
)
def test_readings_are_parsed(text, reading):
    columns = ("text", "kind", "measure", "value", "unit", "abnormal")
    assert only(f"Today {text}.", *columns) == (text, "reading", *reading)


def test_goals_dates_and_other_fluids_are_no_readings():
    text = "Goal BP 130/80. Keep BP below 140/90. Recheck BP 3/12. CSF glucose 60. A1c in 3 months."
    text += " BMI 97th percentile. Glucose-6-phosphate. Has a 3 year old at home."
    assert mentions(text).is_empty()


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
        ("每天喝啤酒两瓶。", {"present"}),
        ("She uses alcohol.", set()),
        ("Drinks 8 glasses of water a day.", set()),
    ],
)
def test_the_amount_decides_whether_drinking_is_abuse(text, statuses):
    assert set(mentions(text)["assertion"]) == statuses


def test_the_number_of_the_next_item_and_a_denied_rise_are_no_readings():
    texts = "Recheck glucose\n2. Start walking", "Recheck glucose 2) Walk", "无血压升高。"
    assert mentions(*texts).is_empty()


def test_a_peak_pressure_and_an_amount_smoked_need_their_factor_just_before():
    found = mentions("高血压20年，最高可达160/90mmHg。吸烟史. 每日约20支", "压差40/20mmHg。每日2支")
    assert found["text", "kind", "time_attribute"].rows() == [
        ("高血压", "statement", "continuing"),
        ("160/90mmHg", "reading", "before"),
        ("吸烟史", "statement", "continuing"),
        ("每日约20支", "statement", "continuing"),
    ]


@pytest.mark.parametrize(
    ("text", "drinks"),
    [
        ("Of Irish origin, he drinks a bottle of beer daily.", 1.5),
        ("This male drinks alcohol, a pint daily.", 8),
        ("Serum sodium is low, as he drinks a pint of ale daily and gin at Christmas.", 2),
        ("每日饮白酒一百五十毫升。", 4.5),
        ("每日饮白酒二三两。", 3.75),
    ],
)
def test_the_drink_and_its_amount_are_read_whole(text, drinks):
    assert mentions(text)["drinks"].drop_nulls()[0] == pytest.approx(drinks)
