"""The drug classes that bear on our outcomes, and how a name or a code is put in one."""

import re
import tomllib
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.resources import files
from itertools import chain
from typing import Any, Literal

import polars as pl

Group = Literal[
    "antihypertensive",
    "diuretic",
    "glucose_lowering",
    "lipid_lowering",
    "anticoagulant",
    "antiplatelet",
]

# A name with one of these holds an ingredient's word, and is not that treatment: eye drops, a
# cream, an empty syringe, a test, or a painkiller with aspirin in it.
_NOT_THE_TREATMENT = re.compile(
    r"\b(oph|ophth\w*|eye|gtt o[dsu]|topical|cream|crm|oint(ment)?|rectal|placebo|allergy"
    r"|(?<!soft )gel(?![- ](cap|coat))|(?<!with )needles?(?! included)|lancets?|strips?|swabs?"
    r"|level|antibody|resistance|like growth|c-peptide|5-asa|non-?aspirin|aspirin[- ]free"
    r"|acetaminophen|butalbital|caffeine|carisoprodol|codeine|diphenhydramine|hydrocodone"
    r"|methocarbamol|orphenadrine|oxycodone|phenylephrine)\b"
    r"|\binsulin,? (syr|syringes?|fasting|(pump|admin) (suppl\w+|reservoir))\b"
    r"|滴眼|针头|注射器|^胰岛素注射笔$|注射用针"
)


@dataclass(frozen=True)
class DrugClass:
    name: str
    # For a sentence, such as "ACE inhibitor".
    words: str
    group: Group
    # The condition that a prescription shows, as the drug is given for nothing else.
    specific_to: str | None
    # The starts of its ATC codes.
    atc: tuple[str, ...]
    # Ingredients and brands, in lower case.
    names: tuple[str, ...]
    # Of its ingredients. Those of products, such as a tablet of one strength, are in rxnorm.toml.
    rxnorm: tuple[str, ...]


def _read(file: str) -> dict[str, Any]:
    return tomllib.loads(files(__package__).joinpath(file).read_text("utf-8"))


DRUG_CLASSES = {
    name: DrugClass(
        name=name,
        words=entry["words"],
        group=entry["group"],
        specific_to=entry.get("specific_to"),
        atc=tuple(entry["atc"].split()),
        names=(*entry["ingredients"], *entry["other_names"].split()),
        rxnorm=tuple(map(str, entry["ingredients"].values())),
    )
    for name, entry in _read("classes.toml").items()
}


def classes_in(group: Group) -> list[str]:
    """The names of a group's classes.

    >>> classes_in("lipid_lowering")
    ['statin', 'other_lipid_lowering']
    """
    return [entry.name for entry in DRUG_CLASSES.values() if entry.group == group]


def classify(drugs: pl.DataFrame) -> pl.DataFrame:
    """A row with `drug_class` for each class of each drug. Drugs of no class are left out.

    `drugs` has `system` and `code` in one spelling, and `name`. Give it distinct drugs.

    >>> drug = pl.DataFrame({"system": ["ndc"], "code": ["1"], "name": ["Lisinopril-HCTZ 20/25"]})
    >>> classify(drug)["drug_class"].to_list()
    ['ace_inhibitor', 'thiazide']
    """
    found = [_classes_of(*drug) for drug in drugs["system", "code", "name"].iter_rows()]
    rows = [row for row, classes in enumerate(found) for _ in classes]
    return drugs[rows].with_columns(drug_class=pl.Series(list(chain(*found)), dtype=pl.String))


# Each batch has much the same drugs as the one before.
@lru_cache(maxsize=100_000)
def _classes_of(system: str | None, code: str | None, name: str | None) -> tuple[str, ...]:
    code, name = code or "", (name or "").lower()
    if _NOT_THE_TREATMENT.search(name):
        return ()
    return tuple(
        entry.name
        for entry in DRUG_CLASSES.values()
        if (system == "atc" and code.startswith(entry.atc))
        or (system == "rxnorm" and code in _rxnorm_codes()[entry.name])
        or any(_stands_in(name, word) for word in entry.names if word in name)
    )


def _stands_in(name: str, word: str) -> bool:
    """Whole words, so that "asa" is not found in "nasal". Chinese has no spaces between words."""
    return not word.isascii() or bool(re.search(f"(?<![a-z]){re.escape(word)}(?![a-z])", name))


@cache
def _rxnorm_codes() -> dict[str, set[str]]:
    products = _read("rxnorm.toml")
    return {name: {*entry.rxnorm, *products[name].split()} for name, entry in DRUG_CLASSES.items()}
