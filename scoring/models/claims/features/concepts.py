"""From the codes on claims to what the model counts: diagnosis categories and drug classes."""

from functools import cached_property
from typing import Self

import polars as pl
from pydantic import BaseModel

from scoring.contract.code_sets import CodeSet
from scoring.patient.diagnoses import ICD9, ICD10, UNKNOWN_SYSTEM, in_set, spelled

PAST_STROKE = "past stroke"
_CODE, _SYSTEM = pl.col("code"), pl.col("system")


class Maps(BaseModel, frozen=True):
    """A version stores these, so that a newer map cannot change its scores."""

    icd9: dict[str, str]
    # "ndc 00071015523" to its ATC classes.
    drugs: dict[str, list[str]]
    past_stroke: CodeSet

    @classmethod
    def of(cls, icd9: dict[str, str], drug_map: pl.DataFrame, past_stroke: CodeSet) -> Self:
        classes = (
            spelled(drug_map.rename({"drug_system": "named", "drug_code": "written"}), "drug")
            .group_by(key=pl.format("{} {}", _SYSTEM, _CODE))
            .agg(pl.col("atc").str.to_uppercase().str.head(5).unique().sort())
        )
        return cls(icd9=icd9, drugs=dict(classes.sort("key").rows()), past_stroke=past_stroke)

    def concepts(self, codes: pl.DataFrame, kind: str) -> pl.DataFrame:
        """For distinct codes: each `concept`, its `family` of systems, and any `problem`."""
        return self._diagnoses(codes) if kind == "diagnosis" else self._drugs(codes)

    def _diagnoses(self, codes: pl.DataFrame) -> pl.DataFrame:
        # A code that the dictionary lacks still counts under its category.
        categories = [
            code[:3] if system == ICD10 else self._from_icd9(code) if system == ICD9 else None
            for system, code in codes["system", "code"].iter_rows()
        ]
        category = pl.lit(pl.Series(categories, dtype=pl.String))
        own = pl.when(_SYSTEM == ICD9).then(_CODE.str.extract(r"^(E?.{1,3})")).otherwise(_CODE)
        named = codes.with_columns(
            concept="diagnosis " + category.fill_null(pl.format("{} {}", _SYSTEM, own)),
            family=_SYSTEM.replace({ICD9: "icd", ICD10: "icd"}),
            problem=pl.when(_SYSTEM == UNKNOWN_SYSTEM)
            .then(pl.lit("diagnosis codes whose system is missing and cannot be told"))
            .when(category.is_null())
            .then(pl.lit("diagnosis codes with no ICD-10 category")),
        )
        history = named.filter(in_set(self.past_stroke)).with_columns(concept=pl.lit(PAST_STROKE))
        return pl.concat([named, history])

    def _from_icd9(self, code: str) -> str | None:
        shortest = 4 if code.startswith("E") else 3
        return self.icd9.get(code) or self.icd9.get(code[:shortest])

    def _drugs(self, codes: pl.DataFrame) -> pl.DataFrame:
        classes = [
            [code[:5]] if system == "atc" else self.drugs.get(f"{system} {code}")
            for system, code in codes["system", "code"].iter_rows()
        ]
        atc = pl.col("atc")
        listed = codes.with_columns(atc=pl.Series(classes, dtype=pl.List(pl.String)))
        return listed.explode("atc").select(
            *codes.columns,
            concept=("drug atc " + atc).fill_null(pl.format("drug {} {}", _SYSTEM, _CODE)),
            family=pl.when(atc.is_null()).then(_SYSTEM).otherwise(pl.lit("atc")),
            problem=pl.when(atc.is_null()).then(pl.lit("drug codes with no ATC class")),
        )


class Coded:
    """The codes on some numbered lines. Text is worked on once for each distinct code."""

    def __init__(self, lines: pl.DataFrame, maps: Maps) -> None:
        uses, distinct = [], []
        for number, kind in enumerate(("diagnosis", "drug")):
            written = lines.select(
                "line", named=pl.col(f"{kind}_system").fill_null(""), written=f"{kind}_codes"
            ).explode("written", keep_nulls=False)
            codes = written["named", "written"].unique()
            codes = codes.with_columns(id=2 * pl.int_range(pl.len()) + number)
            uses.append(written.join(codes, on=["named", "written"])["line", "id"])
            distinct.append(maps.concepts(spelled(codes, kind), kind).with_columns(is_drug=number))
        self.uses, self.codes = pl.concat(uses), pl.concat(distinct)

    @cached_property
    def concepts(self) -> pl.Series:
        return self.codes["concept"].unique().sort()

    def lines_with(self, condition: pl.Expr, *columns: str | pl.Expr) -> pl.DataFrame:
        """`line`, once for each of its codes that meets the condition."""
        chosen = self.codes.filter(condition).select("id", *columns).unique()
        return self.uses.join(chosen, on="id").drop("id")
