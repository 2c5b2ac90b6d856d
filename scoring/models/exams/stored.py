"""What a version stores: the site's own model, and the starters that serve beside it."""

from dataclasses import replace

from safetensors.torch import load, save

from scoring.contract.version import Artifact
from scoring.models.exams.predictor import Predictor, State
from scoring.models.exams.starters import Starters
from scoring.models.exams.starters.equations import HypertensionScore

# Before the names of the diabetes starter's weights.
_PREFIX = "starter."


class VersionState(State, frozen=True):
    hypertension_starter: HypertensionScore | None = None
    diabetes_starter: State | None = None
    # Such a version reads any glucose as one, fasting or not, and keeps the reasons that it gave.
    from_format_2: bool = False


def with_serving_starters(artifact: Artifact, starters: Starters) -> Artifact:
    """A copy of each is kept, so that the version's scores never follow a later release's."""
    state = dict(artifact.state)
    weights = load(artifact.weights)
    serving = [*artifact.card.starters, *artifact.card.built_on_starters]
    if starters.hypertension and "hypertension" in serving:
        state["hypertension_starter"] = starters.hypertension.model_dump(mode="json")
    if starters.diabetes and "diabetes" in serving:
        state["diabetes_starter"] = starters.diabetes.state.model_dump(mode="json")
        weights |= starters.diabetes.network.state_dict(prefix=_PREFIX)
    return replace(artifact, state=state, weights=save(weights))


def opened(artifact: Artifact, state: VersionState) -> tuple[Predictor, Starters]:
    """The site's own model, for the diseases that no starter serves, and the starters."""
    weights = load(artifact.weights)
    theirs = {
        n.removeprefix(_PREFIX): weights.pop(n) for n in list(weights) if n.startswith(_PREFIX)
    }
    serving = [name for name in state.diseases if name not in artifact.card.starters]
    diabetes = Predictor.of(state.diabetes_starter, theirs) if state.diabetes_starter else None
    starters = Starters(artifact.card.options.horizon_years, state.hypertension_starter, diabetes)
    own = Predictor.of(state, weights).of_only(*serving)
    return replace(own, starters=starters.models()), starters
