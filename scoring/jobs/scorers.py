"""Opening a version to score as it would tonight.

It tells who has a condition as the site does today, and as patient_conditions shows: by the present
`condition_rule` and drug map, whatever it was trained with.
"""

from dataclasses import replace
from datetime import date

import polars as pl
from sqlalchemy import Connection

from scoring.contract.frames import schema_of
from scoring.contract.inputs import Input
from scoring.contract.model import Model, Scorer
from scoring.contract.sources import DRUG_MAP
from scoring.contract.version import Artifact
from scoring.db.sources.relations import Relations
from scoring.db.sources.snapshot import snapshot
from scoring.settings import Settings


def open_scorer(
    model: Model, artifact: Artifact, settings: Settings, drug_map: pl.DataFrame
) -> Scorer:
    card = artifact.card
    options = card.options.model_copy(update={"condition_rule": settings.condition_rule})
    card = card.model_copy(update={"options": options})
    scorer = model.load(replace(artifact, card=card), settings.device)
    return lambda records: scorer({**records, DRUG_MAP.name: drug_map})


def has_drug_map(settings: Settings) -> bool:
    """OMOP's drugs are known by their RxNorm codes and names, and its map is slow to make."""
    return not settings.omop_schema or DRUG_MAP.name in settings.sources


def read_drug_map(relations: Relations, as_of: date) -> pl.DataFrame:
    """The site's own classes for its drug codes, in order."""
    if not has_drug_map(relations.settings):
        return schema_of(DRUG_MAP, DRUG_MAP.names).to_frame()
    with snapshot(relations, [DRUG_MAP], as_of) as sources:
        parts = [part.records for part in sources.parts(Input(DRUG_MAP, DRUG_MAP.names))]
    return pl.concat(parts).sort(DRUG_MAP.names)


def tonights_scorer(
    connection: Connection, settings: Settings, model: Model, artifact: Artifact
) -> Scorer:
    drug_map = read_drug_map(Relations(connection, settings), settings.today())
    return open_scorer(model, artifact, settings, drug_map)
