"""The diagnosis codes that define each disease. A site can replace them in its settings."""

from typing import Annotated

from pydantic import AfterValidator, BaseModel, ConfigDict, StringConstraints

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


def _codes(icd9cm: str, icd10cm: str) -> CodeSet:
    return CodeSet(icd9cm=tuple(icd9cm.split()), icd10cm=tuple(icd10cm.split()))


class CodeSets(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    hypertension: CodeSet = _codes("401 402 403 404 405", "I10 I11 I12 I13 I15 I16 I1A")
    diabetes: CodeSet = _codes("249 250", "E08 E09 E10 E11 E13")
    # Valve disease other than rheumatic is left out: its codes do not tell mild from severe.
    cvd: CodeSet = _codes(
        "393 394 395 396 397 398 410 411 412 413 414 425 427.3 428 430 431 433 434 435 436 438 "
        "440.2 441 443.9 745 746 V12.54 V45.81 V45.82",
        "G45 I05 I06 I07 I08 I09 I11.0 I13.0 I13.2 I20 I21 I22 I23 I24 I25 I42 I48 I50 I60 I61 "
        "I63 I65.2 I69 I70.2 I71 I73.9 Q20 Q21 Q22 Q23 Q24 Z86.73 Z95.1 Z95.5",
    )
    # These four serve only to tell whether what a note states was ever coded.
    dyslipidemia: CodeSet = _codes(
        "272.0 272.1 272.2 272.3 272.4", "E78.0 E78.1 E78.2 E78.3 E78.4 E78.5"
    )
    ckd: CodeSet = _codes("403 404 585", "I12 I13 N18")
    obesity: CodeSet = _codes("278.0", "E66")
    sleep_apnea: CodeSet = _codes("327.20 327.23 327.29 780.57", "G47.30 G47.33 G47.39")
    # 435, a TIA, is missing on purpose: ICD-10 files it outside I60-I69.
    cerebrovascular: CodeSet = _codes(
        "430 431 432 433 434 436 437 438", "I60 I61 I62 I63 I64 I65 I66 I67 I68 I69"
    )
    # A history of stroke or TIA. These patients are scored, with a flag.
    past_stroke: CodeSet = _codes("V12.54", "Z86.73")
    stroke: CodeSet = _codes(
        "433.01 433.11 433.21 433.31 433.81 433.91 434.01 434.11 434.91", "I63"
    )
