"""What the exams say beside the score, for the care gaps."""

import polars as pl

from scoring.contract.facts import IN_RANGE, encoded
from scoring.models.exams.features import LIMITS, MEASURES


def in_range(visits: pl.DataFrame, disease: str) -> pl.DataFrame:
    """The `facts` of patients with several exams in the disease's diagnostic range."""
    reached = (
        pl.col(name).is_between(low, MEASURES[name][1]) for name, low in LIMITS[disease].items()
    )
    day = pl.col("visit_date")
    return (
        visits.filter(pl.any_horizontal(reached))
        .group_by("patient_id")
        .agg(exams_in_range=day.n_unique(), last_in_range=day.max())
        .filter(pl.col("exams_in_range") > 1)
        .select("patient_id", encoded(IN_RANGE))
    )
