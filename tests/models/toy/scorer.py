"""Scoring visits. Each gets a probability, or the reason for having none."""

import polars as pl

from scoring.contract.frames import Records, Results
from scoring.contract.sources import VISITS
from scoring.contract.version import Artifact
from scoring.evaluation.calibration import Calibration
from scoring.models.common.scores import score_rows

from . import OBESITY


def visits_of(records: Records) -> pl.DataFrame:
    """Training and scoring both read visits through this, so that they agree."""
    waist = pl.col("waist_cm")
    is_plausible = waist.is_between(*VISITS["waist_cm"].plausible)
    visits = records["visits"].rename({"visit_id": "subject_id", "visit_date": "index_date"})
    return visits.with_columns(pl.when(is_plausible).then(waist))


class Scorer:
    def __init__(self, artifact: Artifact, device: str) -> None:
        self.card = artifact.card
        self.curve = Calibration.model_validate(artifact.state)

    def __call__(self, records: Records) -> Results:
        visits = visits_of(records)
        subjects = visits.with_columns(
            probability=self.curve(visits["waist_cm"].to_numpy()),
            reason=pl.when(pl.col("waist_cm").is_null()).then(pl.lit("no waist measurement")),
        )
        return Results(score_rows(subjects, OBESITY, self.card))
