from datetime import date

import polars as pl
import pytest
from support import tables

from scoring.patient.drugs import classify, dated_drugs


@pytest.mark.parametrize(
    ("system", "code", "name", "classes"),
    [
        ("unknown", None, "LISINOPRIL 10MG TAB", "ace_inhibitor"),
        ("unknown", None, "metFORMIN (GLUCOPHAGE) 500 mg tablet", "metformin"),
        ("unknown", None, "Janumet 50-1000", "dpp4_inhibitor metformin"),
        ("unknown", None, "Eliquis", "anticoagulant"),
        ("unknown", None, "苯磺酸氨氯地平片", "calcium_channel_blocker"),
        ("unknown", None, "门冬胰岛素注射液", "insulin"),
        ("rxnorm", "314076", None, "ace_inhibitor"),
        ("rxnorm", "274783", None, "insulin"),
        ("rxnorm", "310537", None, "sulfonylurea"),
        ("rxnorm", "855332", None, "anticoagulant"),
        ("rxnorm", "617310", None, "statin"),
        ("rxnorm", "309362", None, "antiplatelet"),
        ("atc", "A10AE04", None, "insulin"),
        ("atc", "C09DA01", None, "arb thiazide"),
        ("atc", "B01AF02", None, "anticoagulant"),
        # A site's own code may be any number.
        ("local", "314076", None, ""),
        ("unknown", None, "nystatin oral suspension", ""),
        ("unknown", None, "fluticasone nasal spray", ""),
        ("unknown", None, "betaxolol 0.5% ophthalmic solution", ""),
        ("unknown", None, "Insulin syringe-needle U-100", ""),
        ("unknown", None, "Heparin Flush (10 units/ml)", ""),
        ("unknown", None, "acetaminophen-aspirin-caffeine", ""),
        ("unknown", None, "potassium aspartate", ""),
        ("unknown", None, "Mesalamine (5-ASA)", ""),
        ("unknown", None, "Non-aspirin pain relief", ""),
        ("unknown", None, "Nifedipine 0.2% oint", ""),
        ("unknown", None, "Betaxolol 0.25% susp 1 gtt OU", ""),
        ("unknown", None, "Insulin, fasting", ""),
        ("unknown", None, "胰岛素注射笔", ""),
        ("unknown", None, "门冬胰岛素注射笔", "insulin"),
        ("unknown", None, "Nifedipine soft gel capsule", "calcium_channel_blocker"),
        ("unknown", None, "Insulin aspart pen (needles included)", "insulin"),
    ],
)
def test_a_drug_is_known_by_its_name_or_its_code(system, code, name, classes):
    drug = pl.DataFrame(
        [(system, code, name)], dict.fromkeys(("system", "code", "name"), pl.String), orient="row"
    )

    assert sorted(classify(drug)["drug_class"]) == classes.split()


@pytest.mark.parametrize(
    "system", ["http://www.nlm.nih.gov/research/umls/rxnorm", "2.16.840.1.113883.6.88", "RxCUI"]
)
def test_a_drugs_system_is_known_by_its_other_names(system):
    header = "patient_id | start_date | code_system | code"
    records = tables(medications=f"{header} \n p | 2020-01-01 | {system} | 274783")
    assert dated_drugs(records)["drug_class"].to_list() == ["insulin"]


def test_fills_and_list_entries_come_together_and_a_reversed_fill_does_not():
    records = tables(
        claims="""
        patient_id | start_date | status   | drug_system | drug_codes
        a          | 2020-01-01 |          | ATC         | a10bb12 N02BE01
        b          | 2020-01-02 | reversed | atc         | A10AE04
        """,
        medications="""
        patient_id | start_date | end_date   | code_system | code   | name
        c          | 2020-01-03 | 2020-02-03 | RxNorm      | 855332 |
        d          | 2020-01-04 |            |             |        | Lantus
        """,
    )

    assert dated_drugs(records).sort("patient_id").rows() == [
        ("a", date(2020, 1, 1), None, "sulfonylurea", "claims"),
        ("c", date(2020, 1, 3), date(2020, 2, 3), "anticoagulant", "medications"),
        ("d", date(2020, 1, 4), None, "insulin", "medications"),
    ]
