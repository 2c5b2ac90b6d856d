"""What a score's `facts` say about a patient's claims, for reporting.care_gaps."""

import polars as pl

from scoring.contract.facts import CLAIMED, encoded

# The code sets that are looked for among each patient's diagnoses.
CONDITIONS = ("hypertension", "diabetes", "dyslipidemia", "ckd", "obesity", "sleep_apnea")


def facts() -> pl.Expr:
    """From `last_visit`, and a column for each condition that says whether it was ever coded."""
    names = pl.concat_list(pl.when(name).then(pl.lit(name)) for name in CONDITIONS)
    return encoded(CLAIMED, coded=names.list.drop_nulls())
