"""From codes to what the model counts: diagnosis categories and drug classes."""

from typing import Self

import polars as pl
from pydantic import BaseModel

from scoring.contract.vocabulary.code_sets import CodeSet, CodeSets
from scoring.contract.vocabulary.snomed import SNOMED_TO_ICD10, wider_snomed_to_icd10
from scoring.models.claims.features.definitions import PAST_STROKE, Concept
from scoring.models.claims.features.risk_factors import condition_codes
from scoring.patient.diagnoses import ICD9, ICD10, UNKNOWN_SYSTEM, in_set, spelled
from scoring.patient.drugs import classify

ATC = "atc"
# The system of a drug that is known by its name alone.
NAMED = "named"
# The fields of a Concept, as a frame holds them.
CONCEPT_COLUMNS = ("concept_kind", "concept_system", "concept_code")

# I48.91 is in the category I48, and C10AA05 is in the class C10AA.
_CATEGORY_LENGTH = 3
_ATC_CLASS_LENGTH = 5
# An ICD-9 category is three characters, or an E and three.
_ICD9_CATEGORY = r"^(E?.{1,3})"

_UNMAPPED_DRUG = "drug codes with no ATC class"

_CODE = pl.col("code")
_SYSTEM = pl.col("system")


class Maps(BaseModel, frozen=True):
    """A version stores these, so that a newer map cannot change its scores.

    Both `diagnosis_concepts` and `drug_concepts` take distinct codes, as `system`, `code` and
    `name`. They give a row for each concept that a code counts as, with the CONCEPT_COLUMNS, the
    code's `family` of systems, and the `problem` of a code that could not be mapped. A drug that
    is known by its name or its class has no family, as it needs no system to be learned.
    """

    # An ICD-9 code to its ICD-10 category.
    icd9: dict[str, str]
    # A drug, such as "ndc 00071015523", to its ATC codes.
    drugs: dict[str, list[str]]
    past_stroke: CodeSet = CodeSet(icd9cm=(), icd10cm=())
    snomed: dict[str, str] = SNOMED_TO_ICD10
    # The codes of each known risk factor. They count as that, in place of their category.
    conditions: dict[str, CodeSet] = {}
    # Whether a drug of one of our own classes counts as that, in place of its ATC class.
    drug_classes: bool = False

    @classmethod
    def of(
        cls, icd9: dict[str, str], drug_map: pl.DataFrame, code_sets: CodeSets, whole_record: bool
    ) -> Self:
        drugs = spelled(drug_map.rename({"drug_system": "named", "drug_code": "written"}), "drug")
        atc = (
            drugs.group_by(drug=pl.format("{} {}", _SYSTEM, _CODE))
            .agg(pl.col("atc").str.to_uppercase().unique().sort())
            .sort("drug")
        )
        if not whole_record:
            return cls(icd9=icd9, drugs=dict(atc.rows()), past_stroke=code_sets.past_stroke)
        return cls(
            icd9=icd9,
            drugs=dict(atc.rows()),
            snomed=wider_snomed_to_icd10(),
            conditions=condition_codes(code_sets),
            drug_classes=True,
        )

    def diagnosis_concepts(self, codes: pl.DataFrame) -> pl.DataFrame:
        categories = [self._category(*row) for row in codes["system", "code"].iter_rows()]
        category = pl.lit(pl.Series(categories, dtype=pl.String))
        icd9_category = pl.when(_SYSTEM == ICD9).then(_CODE.str.extract(_ICD9_CATEGORY))
        problem = (
            pl.when(_SYSTEM == UNKNOWN_SYSTEM)
            .then(pl.lit("diagnosis codes whose system is missing and cannot be told"))
            .when(category.is_null())
            .then(pl.lit("diagnosis codes with no ICD-10 category"))
        )
        diagnoses = codes.with_columns(
            concept_kind=pl.lit("diagnosis"),
            concept_system=pl.when(category.is_null()).then(_SYSTEM).otherwise(pl.lit(ICD10)),
            concept_code=pl.coalesce(category, icd9_category, _CODE),
            family=_SYSTEM.replace({ICD9: "icd", ICD10: "icd"}),
            problem=problem,
        )
        past_strokes = _counted_as(PAST_STROKE, diagnoses.filter(in_set(self.past_stroke)))
        known = [
            _counted_as(Concept.condition(name), diagnoses.filter(in_set(codes)))
            for name, codes in self.conditions.items()
        ]
        is_known = pl.any_horizontal(False, *map(in_set, self.conditions.values()))
        return pl.concat([diagnoses.remove(is_known), past_strokes, *known])

    def drug_concepts(self, codes: pl.DataFrame) -> pl.DataFrame:
        atc = [self._atc_codes(*row) for row in codes["system", "code"].iter_rows()]
        mapped = codes.with_columns(atc=pl.Series(atc, dtype=pl.List(pl.String))).explode("atc")
        has_atc = pl.col("atc").is_not_null()
        # "Omeprazole 20 MG capsule" and "omeprazole 40 mg" are one drug.
        first_word = pl.col("name").str.to_lowercase().str.extract(r"(\p{L}{2,})")
        system = (
            pl.when(has_atc)
            .then(pl.lit(ATC))
            .when(first_word.is_not_null())
            .then(pl.lit(NAMED))
            .otherwise(_SYSTEM)
        )
        drugs = mapped.with_columns(
            concept_kind=pl.lit("drug"),
            concept_system=system,
            concept_code=pl.coalesce(pl.col("atc").str.head(_ATC_CLASS_LENGTH), first_word, _CODE),
            family=system.replace(NAMED, None),
            problem=pl.when(~has_atc, first_word.is_null()).then(pl.lit(_UNMAPPED_DRUG)),
        ).drop_nulls("concept_code")
        return (_in_our_classes(drugs) if self.drug_classes else drugs).drop("atc")

    def _category(self, system: str, code: str) -> str | None:
        """A code that the dictionary lacks still counts under its category."""
        if system == ICD10:
            return code[:_CATEGORY_LENGTH]
        if system != ICD9:
            return None
        length = _CATEGORY_LENGTH + 1 if code.startswith("E") else _CATEGORY_LENGTH
        return self.icd9.get(code) or self.icd9.get(code[:length])

    def _atc_codes(self, system: str, code: str | None) -> list[str] | None:
        if system == ATC and code:
            return [code]
        return self.drugs.get(f"{system} {code}")


def _counted_as(concept: Concept, codes: pl.DataFrame) -> pl.DataFrame:
    return codes.with_columns(
        concept_kind=pl.lit(concept.kind),
        concept_system=pl.lit(concept.system),
        concept_code=pl.lit(concept.code),
    )


def _in_our_classes(drugs: pl.DataFrame) -> pl.DataFrame:
    """So that a statin is one feature, whether it came as a name, an RxNorm code or an ATC code."""
    as_given = drugs.select("code_id", "system", "code", "name")
    as_mapped = drugs.select("code_id", system=pl.lit(ATC), code="atc", name="name")
    classes = classify(pl.concat([as_given, as_mapped])).select("code_id", "drug_class").unique()
    classed = (
        drugs.unique("code_id")
        .join(classes, on="code_id")
        .with_columns(
            concept_system=pl.lit(""),
            concept_code="drug_class",
            family=pl.lit(None, pl.String),
            problem=pl.lit(None, pl.String),
        )
    )
    return pl.concat([drugs.join(classes, on="code_id", how="anti"), classed.drop("drug_class")])
