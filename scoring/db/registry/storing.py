"""Storing a new version, with the patients whom it was fitted to."""

import json

import polars as pl
from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.postgresql import insert

from scoring.contract.model import Model
from scoring.contract.version import Artifact
from scoring.db.bulk import write_frame
from scoring.db.registry.declared import declare_outcomes
from scoring.db.registry.entries import Version, checksum_of
from scoring.db.registry.finding import fitted_patients, version
from scoring.db.schema import fitted_patients as fitted
from scoring.db.schema import model_versions as table


def register(connection: Connection, model: Model, artifact: Artifact, synthetic: bool) -> Version:
    """Store a new candidate."""
    connection.execute(select(func.pg_advisory_xact_lock(func.hashtext("nightrounds registry"))))
    earlier = connection.execute(select(func.count()).where(table.c.model == model.name))
    # The name goes into every result row, so the mark of a synthetic model goes with it.
    mark = "-synthetic" if synthetic else ""
    name = f"{model.name}-{earlier.scalar_one() + 1}{mark}"
    card = artifact.card.model_dump(mode="json")
    state = json.dumps(artifact.state, allow_nan=False)
    connection.execute(
        insert(table).values(
            model_version=name,
            model=model.name,
            status="candidate",
            synthetic=synthetic,
            format=model.format,
            card=card,
            state=state,
            weights=artifact.weights,
            checksum=checksum_of(card, state, artifact.weights),
        )
    )
    _store_fitted_patients(connection, name, artifact)
    declare_outcomes(connection, model)
    return version(connection, model, name)


def _store_fitted_patients(connection: Connection, name: str, artifact: Artifact) -> None:
    """A version that left as a file and came back has the patients of its twin."""
    patients = pl.Series("patient_id", list(artifact.fitted_to), pl.String)
    if patients.is_empty():
        twins = select(table.c.model_version).where(table.c.weights == artifact.weights)
        patients = fitted_patients(connection, *connection.scalars(twins))
    rows = patients.sort().to_frame().with_columns(model_version=pl.lit(name))
    write_frame(connection, fitted, rows)
