"""The SNOMED CT conditions that define our diseases, each with the ICD-10-CM code it counts as.

In OMOP, a condition's descendants count too, where the site has `concept_ancestor`.
"""

import tomllib
from functools import cache
from importlib.resources import files

_BY_ICD10 = {
    "I10": "38341003 59621000 1201005 78975002 70272006",
    "I11.9": "64715009",
    "I12.9": "38481006",
    "I15.9": "31992008",
    "E10.9": "46635009",
    "E11.9": "73211009 44054006 313436004 237599002",
    "E11.29": "127013003 90781000119102 157141000119108",
    "E11.319": "4855003 422034002 1551000119108 1501000119109 97331000119101",
    "E11.40": "230572002 368581000119106",
    "I20.9": "194828000 4557003 233819005",
    "I21.9": "22298006 57054005 401303003 401314000",
    "I25.10": "53741008 414545008 443502000",
    "I25.2": "1755008 399211009",
    "I42.9": "85898001",
    "I48.91": "49436004 282825002 426749004",
    "I48.92": "5370000",
    "I50.9": "84114007 42343007 88805009",
    "I09.9": "23685000",
    "Q24.9": "13213009",
    "I71.9": "67362008 233985008",
    "I73.9": "399957001 840580004",
    "G45.9": "266257000",
    # An unspecified stroke is coded as an infarction in ICD-10-CM too.
    "I63.9": "230690007 422504002 432504007 371040005 371041009 230698000",
    "I61.9": "274100004 230706003",
    "I60.9": "21454007 270907008",
    "I65.29": "64586002",
    "I67.9": "62914000",
    "Z86.73": "275526006 161511000 429993008",
    "E78.5": "55822004 13644009 302870006 370992007",
    "E66.9": "414916001 162864005 238136002",
    "N18.9": "709044004 431855005 431856006 433144002 431857002 433146000 46177005",
    "G47.33": "78275009",
    # These lie under a disease above in some releases, and must not count as it.
    "O24.419": "11687002",
    "G45.4": "230736007",
    "O13.9": "48194001 398254007",
    "R73.03": "714628002 15777000",
}

SNOMED_TO_ICD10 = {code: icd10 for icd10, codes in _BY_ICD10.items() for code in codes.split()}


@cache
def wider_snomed_to_icd10() -> dict[str, str]:
    """With the codes in snomed.toml too.

    They tell who has a condition. They are kept apart because a trained version reads the codes
    above as features, and its scores must not move when this list grows.
    """
    listed = tomllib.loads(files(__package__).joinpath("snomed.toml").read_text("utf-8"))
    more = {code: icd10 for icd10, codes in listed.items() for code in codes.split()}
    return SNOMED_TO_ICD10 | more
