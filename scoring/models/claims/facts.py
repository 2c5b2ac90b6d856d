"""What a score's `facts` say about a patient's claims, for reporting.care_gaps."""

import polars as pl

# The code sets that are looked for among each patient's diagnoses.
CONDITIONS = ("hypertension", "diabetes", "dyslipidemia", "ckd", "obesity", "sleep_apnea")


def facts() -> pl.Expr:
    """From `last_visit`, and a column for each condition that says whether it was ever coded."""
    names = (pl.when(name).then(pl.lit(f'"{name}"')) for name in CONDITIONS)
    listed = pl.concat_str(names, separator=",", ignore_nulls=True)
    last = pl.format('"{}"', "last_visit").fill_null("null")
    return pl.concat_str(pl.lit('{"coded":['), listed, pl.lit('],"last_visit":'), last, pl.lit("}"))
