"""What says who has a condition, besides the patient's own records: settings, and the drug map.

No fingerprint covers these. So each run stores a checksum of them, and is full if it has changed.
"""

import hashlib
from datetime import date

import polars as pl

from scoring.contract.model import Step
from scoring.contract.record import RECORD
from scoring.contract.site_outcomes import SiteOutcome
from scoring.contract.sources import DRUG_MAP, STATEMENTS
from scoring.contract.version import TrainingOptions
from scoring.db.sources import high_points
from scoring.db.sources.relations import Relations
from scoring.jobs import scorers
from scoring.jobs.nightly.shrinkage import guard, highest
from scoring.settings import Settings

_OF_THE_RECORD = {"condition_rule", "code_sets", "outcomes"}


def reads_conditions(step: Step) -> bool:
    return STATEMENTS in step.sources


def options_of(settings: Settings) -> TrainingOptions:
    """For the patient record. A site's own outcomes get both ICD systems, as in training."""
    options = {name: getattr(settings, name) for name in _OF_THE_RECORD}
    options["outcomes"] = {name: _in_both_systems(one) for name, one in settings.outcomes.items()}
    return TrainingOptions(**options)


def _in_both_systems(outcome: SiteOutcome) -> SiteOutcome:
    # The mappings are slow to load, and most sites need none.
    from scoring.models.claims.features.icd_conversion import in_both_systems

    return outcome.model_copy(update={"codes": in_both_systems(outcome.codes)})


def checksum_of(step: Step, settings: Settings, drug_map: pl.DataFrame) -> str:
    # A version keeps the code sets and outcomes that it was trained with.
    names = _OF_THE_RECORD if step is RECORD else {"condition_rule"}
    text = settings.model_dump_json(include=names) + drug_map.write_csv()
    return hashlib.sha256(text.encode()).hexdigest()


def read_drug_map(relations: Relations, as_of: date, accept_loss: bool) -> pl.DataFrame:
    """A map that is being reloaded stops the run, as any source does."""
    rows = scorers.read_drug_map(relations, as_of)
    if not scorers.has_drug_map(relations.settings):
        return rows
    counts = {DRUG_MAP.name: rows.height}
    connection = relations.connection
    with connection.begin():
        if not accept_loss:
            guard(highest(high_points.recent(connection, DRUG_MAP.name)), counts)
        high_points.remember(connection, DRUG_MAP.name, counts, accept_loss)
    return rows
