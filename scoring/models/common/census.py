"""Whether there are enough patients with an outcome, and without it, to learn from."""

from collections.abc import Callable

import polars as pl

from scoring.contract.model import Census
from scoring.errors import NotReady

# Of patients with the outcome, and of those without: six for each fold.
MIN_PATIENTS = 30


def count_patients(examples: pl.DataFrame) -> tuple[int, int]:
    """How many have a true `label` anywhere, and how many only false ones."""
    patients = examples.drop_nulls("label").group_by("patient_id").agg(pl.col("label").any())
    having = int(patients["label"].sum())
    return having, patients.height - having


def require_outcomes(
    examples: pl.DataFrame,
    outcome: str,
    needed: int = MIN_PATIENTS,
    needed_without: int = MIN_PATIENTS,
) -> None:
    """Raise NotReady unless `needed` patients have the outcome, and `needed_without` do not."""
    having, without = count_patients(examples)
    if having < needed or without < needed_without:
        both = f"{needed} of each" if needed == needed_without else f"{needed} and {needed_without}"
        raise NotReady(
            f"Too few outcomes: {having:,} patients with {outcome} and {without:,} without, "
            f"where {both} are needed."
        )


def census_of(examples: pl.DataFrame, require: Callable[[], None]) -> Census:
    """`require` raises NotReady if the examples are too few."""
    having, without = count_patients(examples)
    try:
        require()
    except NotReady as error:
        return Census(having + without, having, str(error))
    return Census(having + without, having, None)
