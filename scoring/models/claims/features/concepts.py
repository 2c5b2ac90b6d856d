"""From the codes on claims to what the model counts: diagnosis categories and drug classes."""

from typing import Self

import polars as pl
from pydantic import BaseModel

from scoring.contract.code_sets import CodeSet
from scoring.models.claims.features.definitions import PAST_STROKE
from scoring.patient.diagnoses import ICD9, ICD10, UNKNOWN_SYSTEM, in_set, spelled

ATC = "atc"
# The fields of a Concept, as a frame holds them.
CONCEPT_COLUMNS = ("concept_kind", "concept_system", "concept_code")

# I48.91 is in the category I48, and C10AA05 is in the class C10AA.
_CATEGORY_LENGTH = 3
_ATC_CLASS_LENGTH = 5
# An ICD-9 category is three characters, or an E and three.
_ICD9_CATEGORY = r"^(E?.{1,3})"

_CODE = pl.col("code")
_SYSTEM = pl.col("system")


class Maps(BaseModel, frozen=True):
    """A version stores these, so that a newer map cannot change its scores.

    Both `diagnosis_concepts` and `drug_concepts` take distinct codes, as `system` and `code`. They
    give a row for each concept that a code counts as, with the CONCEPT_COLUMNS, the code's `family`
    of systems, and the `problem` of a code that could not be mapped.
    """

    # An ICD-9 code to its ICD-10 category.
    icd9: dict[str, str]
    # A drug, such as "ndc 00071015523", to its ATC classes.
    drugs: dict[str, list[str]]
    past_stroke: CodeSet

    @classmethod
    def of(cls, icd9: dict[str, str], drug_map: pl.DataFrame, past_stroke: CodeSet) -> Self:
        drugs = spelled(drug_map.rename({"drug_system": "named", "drug_code": "written"}), "drug")
        atc_class = pl.col("atc").str.to_uppercase().str.head(_ATC_CLASS_LENGTH)
        classes = (
            drugs.group_by(drug=pl.format("{} {}", _SYSTEM, _CODE))
            .agg(atc_class.unique().sort())
            .sort("drug")
        )
        return cls(icd9=icd9, drugs=dict(classes.rows()), past_stroke=past_stroke)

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
        past_strokes = diagnoses.filter(in_set(self.past_stroke)).with_columns(
            concept_kind=pl.lit(PAST_STROKE.kind),
            concept_system=pl.lit(PAST_STROKE.system),
            concept_code=pl.lit(PAST_STROKE.code),
        )
        return pl.concat([diagnoses, past_strokes])

    def drug_concepts(self, codes: pl.DataFrame) -> pl.DataFrame:
        classes = [self._atc_classes(*row) for row in codes["system", "code"].iter_rows()]
        with_classes = codes.with_columns(atc=pl.Series(classes, dtype=pl.List(pl.String)))
        unmapped = pl.col("atc").is_null()
        system = pl.when(unmapped).then(_SYSTEM).otherwise(pl.lit(ATC))
        return with_classes.explode("atc").select(
            *codes.columns,
            concept_kind=pl.lit("drug"),
            concept_system=system,
            concept_code=pl.coalesce("atc", _CODE),
            family=system,
            problem=pl.when(unmapped).then(pl.lit("drug codes with no ATC class")),
        )

    def _category(self, system: str, code: str) -> str | None:
        """A code that the dictionary lacks still counts under its category."""
        if system == ICD10:
            return code[:_CATEGORY_LENGTH]
        if system != ICD9:
            return None
        length = _CATEGORY_LENGTH + 1 if code.startswith("E") else _CATEGORY_LENGTH
        return self.icd9.get(code) or self.icd9.get(code[:length])

    def _atc_classes(self, system: str, code: str) -> list[str] | None:
        if system == ATC:
            return [code[:_ATC_CLASS_LENGTH]]
        return self.drugs.get(f"{system} {code}")
