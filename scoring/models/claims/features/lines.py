"""Claim lines and list entries, and the codes on them."""

from datetime import date

import polars as pl

from scoring.contract.frames import Records
from scoring.models.claims.features.concepts import CONCEPT_COLUMNS, Maps
from scoring.models.claims.features.definitions import Concept
from scoring.patient.diagnoses import IS_DIAGNOSIS, spelled, standing

# A claim is known once it has ended: a stay gives nothing to an index date in its midst.
ENDED = pl.max_horizontal("start_date", "end_date")


def entries_of(records: Records) -> pl.DataFrame:
    """The problem list and the medication list, shaped like claim lines with no setting or cost.

    A medication goes on counting `until` its end, or for good if it has none.
    """
    conditions = (
        records["conditions"]
        .filter(IS_DIAGNOSIS.fill_null(True), pl.col("code").is_not_null())
        .select(
            "patient_id",
            ended="condition_date",
            diagnosis_system="code_system",
            diagnosis_codes=pl.concat_list("code"),
        )
    )
    medications = records["medications"].select(
        "patient_id",
        ended="start_date",
        until=pl.col("end_date").fill_null(date.max),
        drug_system="code_system",
        drug_codes=pl.concat_list(pl.col("code").fill_null("")),
        drug_name="name",
    )
    return pl.concat([conditions, medications], how="diagonal")


class CodedLines:
    """The claim lines that count, and any list entries, each numbered in `line`.

    Each has the day that it `ended`, and the number of its `claim`. A day's entries are one claim.

    Millions of lines share a few thousand codes. So each distinct code is spelled and mapped once,
    in `codes`, and `uses` pairs each `line` with the `code_id` of each code on it.
    """

    def __init__(self, claims: pl.DataFrame, maps: Maps, entries: pl.DataFrame | None = None):
        billed = (
            standing(claims)
            .with_row_index("claim")
            .with_columns(
                ended=ENDED,
                until=pl.lit(None, pl.Date),
                setting=pl.col("setting").fill_null("other"),
                claim=pl.col("claim").cast(pl.Int32).min().over("claim_id"),
                drug_name=pl.lit(None, pl.String),
            )
        )
        parts = [billed]
        if entries is not None:
            parts.append(entries.with_columns(claim=-pl.col("ended").rank("dense").cast(pl.Int32)))
        self.lines = pl.concat(parts, how="diagonal").with_row_index("line")
        diagnoses, diagnosis_uses = _distinct_codes(self.lines, "diagnosis", maps, first_id=0)
        drugs, drug_uses = _distinct_codes(self.lines, "drug", maps, first_id=diagnoses.height)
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
        """As `by_line`, with the line's `patient_id` and `ended`."""
        found = self.by_line(*columns, where=where)
        return found.with_columns(self.lines["patient_id", "ended"][found["line"]])


def _distinct_codes(
    lines: pl.DataFrame, kind: str, maps: Maps, first_id: int
) -> tuple[pl.DataFrame, pl.DataFrame]:
    """The `diagnosis` or `drug` codes, each with a `code_id`, and the lines that use them."""
    written = lines.select(
        "line",
        named=pl.col(f"{kind}_system").fill_null(""),
        written=f"{kind}_codes",
        name=pl.col("drug_name").fill_null(""),
    ).explode("written", keep_nulls=False)
    key = ["named", "written", "name"]
    codes = written.select(key).unique().with_row_index("code_id", first_id)
    uses = written.join(codes, on=key).select("line", "code_id")
    in_one_spelling = spelled(codes, kind, maps.snomed)
    return in_one_spelling.with_columns(pl.col("code").replace("", None), kind=pl.lit(kind)), uses
