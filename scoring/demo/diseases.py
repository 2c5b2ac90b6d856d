"""The synthetic hospital's diseases, as claims code them and as notes name them."""

from dataclasses import dataclass
from typing import NamedTuple


class Diagnosis(NamedTuple):
    icd9: str
    icd10: str


@dataclass(frozen=True)
class Disease:
    diagnosis: Diagnosis
    english: tuple[str, ...]
    chinese: tuple[str, ...]
    # The ATC code of its usual drug.
    drug: str | None = None
    cardiovascular: bool = False


# Each has its rate of onset under the same name in `people.HAZARDS`.
DISEASES = {
    "hypertension": Disease(
        Diagnosis("401.9", "I10"),
        english=("hypertension", "HTN", "high blood pressure"),
        chinese=("高血压", "高血压病"),
        drug="C09AA03",
    ),
    "diabetes": Disease(
        Diagnosis("250.00", "E11.9"),
        english=("type 2 diabetes", "diabetes mellitus", "T2DM"),
        chinese=("糖尿病", "2型糖尿病"),
        drug="A10BA02",
    ),
    "dyslipidemia": Disease(
        Diagnosis("272.4", "E78.5"),
        english=("hyperlipidemia", "high cholesterol"),
        chinese=("高脂血症", "血脂异常"),
        drug="C10AA05",
    ),
    "ckd": Disease(
        Diagnosis("585.9", "N18.9"),
        english=("chronic kidney disease", "CKD stage 3"),
        chinese=("慢性肾脏病", "慢性肾功能不全"),
    ),
    "sleep_apnea": Disease(
        Diagnosis("327.23", "G47.33"),
        english=("obstructive sleep apnea", "OSA"),
        chinese=("阻塞性睡眠呼吸暂停",),
    ),
    "coronary": Disease(
        Diagnosis("414.01", "I25.10"),
        english=("coronary artery disease", "myocardial infarction"),
        chinese=("冠心病", "心肌梗死"),
        drug="B01AC06",
        cardiovascular=True,
    ),
    "fibrillation": Disease(
        Diagnosis("427.31", "I48.91"),
        english=("atrial fibrillation",),
        chinese=("心房颤动", "房颤"),
        drug="B01AF02",
        cardiovascular=True,
    ),
    "stroke": Disease(
        Diagnosis("438.9", "I69.30"),
        english=("ischemic stroke", "CVA"),
        chinese=("脑梗死", "脑卒中"),
        drug="B01AC04",
        cardiovascular=True,
    ),
}
