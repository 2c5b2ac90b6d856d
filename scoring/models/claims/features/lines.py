"""Claim lines, and the codes on them."""

import polars as pl

from scoring.models.claims.features.concepts import CONCEPT_COLUMNS, Maps
from scoring.models.claims.features.definitions import Concept
from scoring.patient.diagnoses import spelled, standing

# A claim is known once it has ended: a stay gives nothing to an index date in its midst.
ENDED = pl.max_horizontal("start_date", "end_date")


class CodedLines:
    """The claim lines that count, each with its number in `line` and the day that it `ended`.

    Millions of lines share a few thousand codes. So each distinct code is spelled and mapped once,
    in `codes`, and `uses` pairs each `line` with the `code_id` of each code on it.
    """

    def __init__(self, claims: pl.DataFrame, maps: Maps) -> None:
        self.lines = (
            standing(claims)
            .with_columns(ended=ENDED, setting=pl.col("setting").fill_null("other"))
            .with_row_index("line")
        )
        diagnoses, diagnosis_uses = _distinct_codes(self.lines, "diagnosis", first_id=0)
        drugs, drug_uses = _distinct_codes(self.lines, "drug", first_id=diagnoses.height)
        self.uses = pl.concat([diagnosis_uses, drug_uses])

        codes = pl.concat([maps.diagnosis_concepts(diagnoses), maps.drug_concepts(drugs)])
        concepts = codes.select(CONCEPT_COLUMNS).unique().sort(CONCEPT_COLUMNS)
        self.concepts = [Concept(*row) for row in concepts.iter_rows()]
        # A row for each code and concept. Its `concept_number` is a place in `concepts`.
        self.codes = codes.join(
            concepts.with_row_index("concept_number"), on=CONCEPT_COLUMNS, maintain_order="left"
        )

    def by_line(self, *columns: str | pl.Expr, where: pl.Expr | bool = True) -> pl.DataFrame:
        """`line` and these columns of `codes`, for each code on it that meets the condition."""
        chosen = self.codes.filter(where).select("code_id", *columns).unique()
        return self.uses.join(chosen, on="code_id").drop("code_id")

    def by_patient(self, *columns: str | pl.Expr, where: pl.Expr | bool = True) -> pl.DataFrame:
        """As `by_line`, with the line's `patient_id` and `start_date`."""
        found = self.by_line(*columns, where=where)
        return found.with_columns(self.lines["patient_id", "start_date"][found["line"]])


def _distinct_codes(
    lines: pl.DataFrame, kind: str, first_id: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `diagnosis` or `drug` codes, each with a `code_id`, and the lines that use them."""
    written = lines.select(
        "line", named=pl.col(f"{kind}_system").fill_null(""), written=f"{kind}_codes"
    ).explode("written", keep_nulls=False)
    codes = written["named", "written"].unique().with_row_index("code_id", first_id)
    uses = written.join(codes, on=["named", "written"]).select("line", "code_id")
    return spelled(codes, kind).with_columns(kind=pl.lit(kind)), uses
