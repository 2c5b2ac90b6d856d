"""Our names for code systems, and the names that feeds and warehouses give them."""

import re
from functools import lru_cache

import polars as pl

_OID = r"2\.16\.840\.1\.113883\.6"
_GAP = "[-_ ]?"
_OF_DIAGNOSES = "([-_ /](dx|diagnosis|codes?))?"
# How a name ends, in lower case: in words or a URL, as an OID, or as HL7 version 2, CMS and
# PCORnet abbreviate it. Sites also publish the ICDs and NDCs under URLs of their own.
_ENDINGS = {
    "loinc": rf"loinc(\.org/?|[ v\d.]*)|{_OID}\.1|^ln",
    "snomed": rf"snomed\.info/sct.*|snomed({_GAP}ct)?({_GAP}us)?|{_OID}\.96|^(sct|sm)",
    # The national editions agree on the first characters of a code, which place it in a set.
    "icd10cm": rf"icd{_GAP}10({_GAP}(cm|am|ca|gm))?{_OF_DIAGNOSES}|{_OID}\.(90|3)|^(i10c?|1?0)",
    "icd9cm": rf"icd{_GAP}9({_GAP}cm)?{_OF_DIAGNOSES}|{_OID}\.(103|2|42)|^(i9c?|i9cdx|0?9)",
    "rxnorm": rf"rxnorm|rxcui|{_OID}\.88",
    "atc": rf"\batc|{_OID}\.73",
    "ndc": rf"\bndc|{_OID}\.69",
    "ucum": rf"unitsofmeasure\.org/?|{_OID}\.8",
    # These say why there is no code.
    "absent": r"data-absent-reason|nullflavor",
}


@lru_cache(maxsize=1000)
def system_named(name: str) -> str | None:
    """A system that we do not know keeps its name.

    >>> [system_named(name) for name in ("http://hl7.org/fhir/sid/icd-10-cm", "I9C", "urn:Lab")]
    ['icd10cm', 'icd9cm', 'urn:lab']
    """
    name = name.strip().lower()
    known = (ours for ours, ending in _ENDINGS.items() if re.search(f"(?:{ending})$", name))
    return next(known, name or None)


def systems_named(names: pl.Series) -> pl.Series:
    """As `system_named`, with an empty text where there is no name."""
    names = names.fill_null("")
    ours = {name: system_named(name) or "" for name in names.unique()}
    return names.replace_strict(ours, return_dtype=pl.String)
