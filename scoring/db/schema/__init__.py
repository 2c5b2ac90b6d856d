"""The declared tables. A test holds the migrations to these and to sql/views/.

sources     the hospital's records, and where they come from
fhir        the FHIR resources that were imported
versions    trained models
runs        each night's bookkeeping
scores      current and past scores
details     what a model finds besides its scores
record      each patient's conditions and care gaps
"""

from scoring.db.schema.columns import metadata
from scoring.db.schema.details import detail_table, mentions, passages
from scoring.db.schema.fhir import fhir_aliases, fhir_resources
from scoring.db.schema.record import coverage_cutoff
from scoring.db.schema.runs import drift, fingerprints, runs, scheduled, work
from scoring.db.schema.scores import (
    months,
    record_scores,
    score_history,
    scores,
    shadow_history,
    shadow_scores,
)
from scoring.db.schema.sources import (
    corrections,
    demo,
    known_patients,
    roster,
    source_counts,
    source_tables,
    sources_in_use,
    statements,
)
from scoring.db.schema.versions import (
    activations,
    comparisons,
    evaluations,
    fitted_patients,
    model_versions,
    outcomes,
    shadows,
)

__all__ = [
    "activations",
    "comparisons",
    "corrections",
    "coverage_cutoff",
    "demo",
    "detail_table",
    "drift",
    "evaluations",
    "fhir_aliases",
    "fhir_resources",
    "fingerprints",
    "fitted_patients",
    "known_patients",
    "mentions",
    "metadata",
    "model_versions",
    "months",
    "outcomes",
    "passages",
    "record_scores",
    "roster",
    "runs",
    "scheduled",
    "score_history",
    "scores",
    "shadow_history",
    "shadow_scores",
    "shadows",
    "source_counts",
    "source_tables",
    "sources_in_use",
    "statements",
    "work",
]
