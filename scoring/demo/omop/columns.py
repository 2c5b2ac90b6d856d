"""What the OMOP tables share."""

import polars as pl

PERSON = pl.col("patient_id").str.extract(r"(\d+)$").cast(pl.Int64).alias("person_id")
ROW = pl.int_range(1, pl.len() + 1)


def concept(system: str, code: str) -> pl.Expr:
    """From two columns, a concept as it is first written: "VOCABULARY code"."""
    return pl.format("{} {}", pl.col(system).str.to_uppercase(), code)
