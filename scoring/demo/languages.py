"""The words of the synthetic notes, in English and in Chinese."""

from collections.abc import Mapping
from dataclasses import dataclass

from scoring.demo.diseases import DISEASES


@dataclass(frozen=True)
class Language:
    # Its gaps are for age, sex, complaint, history, habits, family, two pressures and findings.
    layout: str
    between_sentences: str
    disease_names: Mapping[str, tuple[str, ...]]
    # The ways to say each thing.
    wording: Mapping[str, tuple[str, ...]]


ENGLISH = Language(
    layout=(
        "HPI: {}-year-old {} seen for {}.\nPMH: {}\nSOCIAL HISTORY: {}\nFAMILY HISTORY: {}\n"
        "EXAM: BP {}/{}. {}\nPLAN: Review in six months."
    ),
    between_sentences=" ",
    disease_names={name: disease.english for name, disease in DISEASES.items()},
    wording={
        "male": ("man", "male"),
        "female": ("woman", "female"),
        "other": ("person",),
        "complaint": (
            "a routine check",
            "a cough",
            "knee pain",
            "tiredness",
            "a medication review",
        ),
        "has": ("History of {}.", "Known {}, stable.", "Treated for {}."),
        "denies": ("Denies {}.", "No history of {}.", "Negative for {}."),
        "obese": ("Obese.", "Overweight."),
        "plaque": ("Ultrasound shows carotid atherosclerosis.",),
        "never": ("Never smoked.", "Denies tobacco use."),
        "former": ("Former smoker.", "Quit smoking 10 years ago."),
        "current": ("Smokes daily.", "Current smoker."),
        "alcohol": ("Drinks socially.", "No alcohol.", "Denies alcohol use.", "Heavy drinker."),
        "family": (
            "Mother has diabetes.",
            "Father had a stroke.",
            "No family history of heart disease.",
        ),
        "phone": ("Phone call about a refill. No new complaints.",),
    },
)

CHINESE = Language(
    layout=(
        "患者{}岁，{}，因{}就诊。\n既往史：{}\n个人史：{}\n家族史：{}\n"
        "查体：血压{}/{}mmHg。{}\n处理：半年后复诊。"
    ),
    between_sentences="",
    disease_names={name: disease.chinese for name, disease in DISEASES.items()},
    wording={
        "male": ("男",),
        "female": ("女",),
        "other": ("性别其他",),
        "complaint": ("常规体检", "咳嗽", "膝关节疼痛", "乏力", "复查"),
        "has": ("既往有{}史。", "确诊{}多年。"),
        "denies": ("否认{}史。", "无{}病史。"),
        "obese": ("体型肥胖。",),
        "plaque": ("超声示颈动脉粥样硬化。",),
        "never": ("不吸烟。", "无吸烟史。"),
        "former": ("已戒烟5年。",),
        "current": ("吸烟20年。",),
        "alcohol": ("偶尔饮酒。", "不饮酒。", "无饮酒史。", "长期饮酒。"),
        "family": ("母亲患糖尿病。", "父亲患冠心病。", "无冠心病家族史。"),
        "phone": ("电话随访，无特殊不适。",),
    },
)
