"""The diagnosis codes that define each disease. A site can replace them in its settings.

`icd10cm` serves the WHO's ICD-10 and the Chinese edition too. docs/code-sets.md compares each set
with public definitions.
"""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, StringConstraints

Prefix = Annotated[
    str,
    StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9.]*$"),
    AfterValidator(lambda code: code.replace(".", "").upper()),
]


class CodeSet(BaseModel):
    """Code prefixes: `I63` stands for I63 and for every code under it."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    icd9cm: tuple[Prefix, ...]
    icd10cm: tuple[Prefix, ...]

    def __or__(self, other: "CodeSet") -> "CodeSet":
        return CodeSet(icd9cm=self.icd9cm + other.icd9cm, icd10cm=self.icd10cm + other.icd10cm)

    def __sub__(self, other: "CodeSet") -> "CodeSet":
        """Without the prefixes that the other lists."""
        return CodeSet(
            icd9cm=tuple(code for code in self.icd9cm if code not in other.icd9cm),
            icd10cm=tuple(code for code in self.icd10cm if code not in other.icd10cm),
        )


def code_set(icd9cm: str, icd10cm: str) -> CodeSet:
    return CodeSet(icd9cm=tuple(icd9cm.split()), icd10cm=tuple(icd10cm.split()))


# G45.4, transient global amnesia, is filed among the TIAs and is not one.
_TIA_ICD9 = "362.34 435"
_TIA_ICD10 = "G45.0 G45.1 G45.2 G45.3 G45.8 G45.9 H34.0"


class CodeSets(BaseModel):
    """The built-in sets, which any model may read, and any that a site gives for other outcomes.

    A new outcome needs no entry here: it declares its codes itself.
    """

    model_config = ConfigDict(frozen=True, extra="allow")
    __pydantic_extra__: dict[str, CodeSet] = Field(init=False)

    # For both, a complication shows the disease, and so does disease from before a pregnancy.
    # Disease that arises in a pregnancy does not count.
    hypertension: CodeSet = code_set(
        "362.11 401 402 403 404 405 437.2 642.0 642.1 642.2 642.7",
        "H35.03 I10 I11 I12 I13 I15 I16 I1A I67.4 N26.2 O10 O11",
    )
    diabetes: CodeSet = code_set(
        "249 250 357.2 362.0 366.41 648.0",
        "E08 E09 E10 E11 E13 O24.0 O24.1 O24.3 O24.8 "
        # ICD-10-CM has none of these.
        "E12 E14 G59.0 G63.2 H28.0 H36.0 M14.2 N08.3 O24.2",
    )
    # Valve disease other than rheumatic is left out: its codes do not tell mild from severe.
    cvd: CodeSet = code_set(
        "393 394 395 396 397 398 402.01 402.11 402.91 404.01 404.03 404.11 404.13 404.91 404.93 "
        "410 411 412 413 414 425 427.3 428 429.2 429.5 429.6 429.7 430 431 433 434 436 438 "
        f"440.2 440.3 440.4 441 443.9 745 746 V12.54 V45.81 V45.82 {_TIA_ICD9}",
        "G46 I05 I06 I07 I08 I09 I11.0 I13.0 I13.2 I20 I21 I22 I23 I24 I25 I42 I43 I48 I50 "
        "I51.0 I51.1 I51.2 I60 I61 I63 I64 I65 I66 I69 I70.2 I70.3 I70.4 I70.5 I70.6 I70.7 I70.92 "
        f"I71 I73.9 I79.0 Q20 Q21 Q22 Q23 Q24 Z86.73 Z95.1 Z95.5 Z98.61 {_TIA_ICD10}",
    )
    dyslipidemia: CodeSet = code_set(
        "272.0 272.1 272.2 272.3 272.4", "E78.0 E78.1 E78.2 E78.3 E78.4 E78.5"
    )
    ckd: CodeSet = code_set("403 404 585", "I12 I13 N18")
    obesity: CodeSet = code_set("278.0", "E66")
    # The WHO's ICD-10 does not divide G47.3.
    sleep_apnea: CodeSet = code_set("327.2 780.51 780.53 780.57", "G47.3")
    # A TIA is missing on purpose: these patients get no stroke score, and a TIA calls for one.
    cerebrovascular: CodeSet = code_set(
        "430 431 432 433 434 436 437 438", "G46 I60 I61 I62 I63 I64 I65 I66 I67 I68 I69"
    )
    # A TIA, or a history of stroke or TIA. The history codes bar a score, and the rest flag it.
    past_stroke: CodeSet = code_set(f"V12.54 {_TIA_ICD9}", f"Z86.73 {_TIA_ICD10}")
    # A stroke of no stated kind is 434.91 in ICD-9-CM, I63.9 in ICD-10-CM and I64 in the WHO's.
    stroke: CodeSet = code_set(
        "433.01 433.11 433.21 433.31 433.81 433.91 434.01 434.11 434.91", "I63 I64"
    )

    def chosen(self) -> dict[str, CodeSet]:
        """The sets that were given, by the site's settings or by a stored card."""
        return {name: codes for name, codes in self if name in self.model_fields_set}


# How a card words those built-in sets that are no outcome's, where the name will not do.
WORDING = {"cerebrovascular": "cerebrovascular disease", "past_stroke": "a past stroke or TIA"}
