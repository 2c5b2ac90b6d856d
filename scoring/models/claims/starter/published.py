"""The starter as a version of its own, to be a yardstick for any other."""

from safetensors.torch import save

from scoring.contract.frames import schema_of
from scoring.contract.sources import DRUG_MAP
from scoring.contract.version import Artifact, Card, Starter, TrainingOptions
from scoring.models.claims import STROKE
from scoring.models.claims.config import Hyperparameters
from scoring.models.claims.features.concepts import Maps
from scoring.models.claims.features.definitions import LOOK_BACK_DAYS
from scoring.models.claims.features.icd_conversion import icd9_categories
from scoring.models.claims.starter.equation import SOURCE, Profile
from scoring.models.claims.starter.scores import starter_cut_points
from scoring.models.claims.state import State


def as_published(options: TrainingOptions) -> Artifact:
    no_drug_map = schema_of(DRUG_MAP, DRUG_MAP.names).to_frame()
    state = State(
        hyperparameters=Hyperparameters(),
        maps=Maps.of(icd9_categories(), no_drug_map, options.code_sets, whole_record=True),
        look_back_days=LOOK_BACK_DAYS,
        learned={},
        starter=Profile.published(),
    )
    card = Card(
        options=options.model_copy(update={"outcomes": {}}),
        metrics={},
        untrained={},
        remarks=[],
        starters={STROKE.name: Starter(source=SOURCE, why="")},
        cut_points={STROKE.name: starter_cut_points(options.horizon_years)},
    )
    return Artifact(card, state.model_dump(mode="json"), save({}))
