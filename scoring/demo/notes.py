"""Clinic notes in English and Chinese, with denials, relatives and the odd phone call."""

import numpy as np
import polars as pl

from scoring.demo.chance import Chance
from scoring.demo.people import age_on, encounters, has, record_id

# Each disease's English names, and its Chinese ones.
NAMES = {
    "hypertension": (("hypertension", "HTN", "high blood pressure"), ("高血压", "高血压病")),
    "diabetes": (("type 2 diabetes", "diabetes mellitus", "T2DM"), ("糖尿病", "2型糖尿病")),
    "dyslipidemia": (("hyperlipidemia", "high cholesterol"), ("高脂血症", "血脂异常")),
    "ckd": (("chronic kidney disease", "CKD stage 3"), ("慢性肾脏病", "慢性肾功能不全")),
    "sleep_apnea": (("obstructive sleep apnea", "OSA"), ("阻塞性睡眠呼吸暂停",)),
    "coronary": (("coronary artery disease", "myocardial infarction"), ("冠心病", "心肌梗死")),
    "fibrillation": (("atrial fibrillation",), ("心房颤动", "房颤")),
    "stroke": (("ischemic stroke", "CVA"), ("脑梗死", "脑卒中")),
}
CARDIOVASCULAR = ("coronary", "fibrillation", "stroke")

# Ways to say each thing, in English and in Chinese.
WORDING = {
    "male": (("man", "male"), ("男",)),
    "female": (("woman", "female"), ("女",)),
    "other": (("person",), ("性别其他",)),
    "complaint": (
        ("a routine check", "a cough", "knee pain", "tiredness", "a medication review"),
        ("常规体检", "咳嗽", "膝关节疼痛", "乏力", "复查"),
    ),
    "has": (
        ("History of {}.", "Known {}, stable.", "Treated for {}."),
        ("既往有{}史。", "确诊{}多年。"),
    ),
    "denies": (
        ("Denies {}.", "No history of {}.", "Negative for {}."),
        ("否认{}史。", "无{}病史。"),
    ),
    "obese": (("Obese.", "Overweight."), ("体型肥胖。",)),
    "plaque": (("Ultrasound shows carotid atherosclerosis.",), ("超声示颈动脉粥样硬化。",)),
    "never": (("Never smoked.", "Denies tobacco use."), ("不吸烟。", "无吸烟史。")),
    "former": (("Former smoker.", "Quit smoking 10 years ago."), ("已戒烟5年。",)),
    "current": (("Smokes daily.", "Current smoker."), ("吸烟20年。",)),
    "alcohol": (
        ("Drinks socially.", "No alcohol.", "Denies alcohol use.", "Heavy drinker."),
        ("偶尔饮酒。", "不饮酒。", "无饮酒史。", "长期饮酒。"),
    ),
    "family": (
        ("Mother has diabetes.", "Father had a stroke.", "No family history of heart disease."),
        ("母亲患糖尿病。", "父亲患冠心病。", "无冠心病家族史。"),
    ),
    "phone": (("Phone call about a refill. No new complaints.",), ("电话随访，无特殊不适。",)),
}
LAYOUTS = (
    "HPI: {}-year-old {} seen for {}.\nPMH: {}\nSOCIAL HISTORY: {}\nFAMILY HISTORY: {}\n"
    "EXAM: BP {}/{}. {}\nPLAN: Review in six months.",
    "患者{}岁，{}，因{}就诊。\n既往史：{}\n个人史：{}\n家族史：{}\n查体：血压{}/{}mmHg。{}\n处理：半年后复诊。",
)


def make_notes(people: pl.DataFrame, random: np.random.Generator) -> pl.DataFrame:
    rows = encounters(people, pl.lit(0.25), random)
    written = (_write(rows.filter(chinese=bool(language)), language, random) for language in (0, 1))
    return pl.concat(written).sort("patient_id", "note_date").with_columns(note_id=record_id("n"))


def _write(rows: pl.DataFrame, language: int, random: np.random.Generator) -> pl.DataFrame:
    chance = Chance(random, rows.height)

    def say(what: str) -> pl.Expr:
        return chance.pick(*WORDING[what][language])

    def say_own(column: str, *values: str) -> pl.Expr:
        return pl.coalesce(pl.when(pl.col(column) == value).then(say(value)) for value in values)

    def history(disease: str) -> pl.Expr:
        frame = pl.when(has(disease)).then(say("has")).when(chance.of(0.25)).then(say("denies"))
        before, after = (frame.str.split("{}").list.get(side) for side in (0, 1))
        return before + chance.pick(*NAMES[disease][language]) + after

    def sentences(*parts: pl.Expr) -> pl.Expr:
        return pl.concat_str(parts, separator=" " if language == 0 else "", ignore_nulls=True)

    frailty = pl.col("frailty")
    systolic = 124 + 9 * frailty + 10 * has("hypertension") + chance.normal(8)
    text = pl.format(
        LAYOUTS[language],
        age_on(pl.col("date")).cast(pl.Int32),
        say_own("sex", "male", "female", "other"),
        say("complaint"),
        sentences(*map(history, NAMES)),
        sentences(say_own("smoking", "never", "former", "current"), say("alcohol")),
        say("family"),
        systolic.cast(pl.Int32),
        (0.45 * systolic + 22).cast(pl.Int32),
        sentences(
            pl.when(frailty > 0.8).then(say("obese")),
            pl.when(chance.of(0.1 * frailty)).then(say("plaque")),
        ),
    )
    phone = chance.of(0.1)
    shows_cvd = pl.any_horizontal(*map(has, CARDIOVASCULAR)) & ~phone
    return rows.select(
        "patient_id",
        note_date="date",
        note_type=pl.when(phone).then(pl.lit("phone")).otherwise(pl.lit("clinic")),
        text=pl.when(phone).then(say("phone")).otherwise(text),
        cvd=pl.when(chance.of(0.85)).then(shows_cvd),
    )
